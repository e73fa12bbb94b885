// An archive is JSON, which loses how scalars were spelled, and how each file is to be read. Its `reading` has both.
import { environmentSpelling } from '../../environment/write.ts';
import { UNNAMED_ENVIRONMENT } from '../../check/submission.ts';
import type { OpenDefinition } from '../../store/definitions.ts';
import { spelledDocument } from '../../syntax/spelled-document.ts';
import { partOf, remember, spellingFrom, spellingOf, type Spelling } from '../../values/spelling.ts';
import { isList, isMap, type Value } from '../../values/values.ts';
import type { CreateRequest } from '../../protocol/requests.ts';

export async function archivedReading(
  stored: OpenDefinition,
  template: Spelling | undefined,
): Promise<object> {
  const { spec, bundle } = stored;
  return {
    template,
    environment: environmentSpelling(spec.environment),
    legacy_template: !spec.template.strict,
    legacy_files: bundle.legacy ?? [...(await stored.allFiles()).keys()],
  };
}

/** `request` is `given` filled in from the archive. What the archive supplies is read as its stack read it. */
export function withReading(data: Value, given: CreateRequest, request: CreateRequest): CreateRequest {
  const reading = partOf(data, 'reading');
  const [document, files] = [partOf(data, 'template'), partOf(data, 'files')];
  // Heat and Calor 0.1 export a template as a map, and say nothing of its reading.
  const isAllLegacy = reading === undefined && isMap(document);
  const listed = isAllLegacy && isMap(files) ? [...files.keys()] : partOf(reading, 'legacy_files');
  const names = isList(listed) ? listed.filter((name) => typeof name === 'string') : [];
  const legacyFiles = new Set(names.filter((name) => !given.files?.has(name)));
  let { template, environment, parameters } = request;

  if (template && 'text' in template && !given.template && isMap(document)) {
    const text = spelledDocument(remember({ value: document, spelling: partOf(reading, 'template') }));
    const legacy = isAllLegacy || partOf(reading, 'legacy_template') === true;
    template = { ...template, text: text ?? template.text, legacy };
  }
  if (environment !== given.environment && isMap(environment)) {
    // It is merged, and was checked file by file.
    legacyFiles.add(UNNAMED_ENVIRONMENT);
    environment = remember({ value: environment, spelling: partOf(reading, 'environment') });
  }
  if (parameters) {
    const sourceOf = (name: string) =>
      given.parameters?.has(name) ? given.parameters : partOf(environment, 'parameters');
    const spelling = spellingFrom(parameters, (_value, name) =>
      partOf(spellingOf(sourceOf(String(name))), name),
    );
    parameters = remember({ value: parameters, spelling });
  }
  return { ...request, template, environment, parameters, legacyFiles };
}
