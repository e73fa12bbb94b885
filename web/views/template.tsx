import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { jsonText } from '../../shared/values/text.ts';
import type { Value } from '../../shared/values/values.ts';
import { adjust, useLoaded } from './hooks.ts';
import { Await } from './parts.tsx';
import { scopeClient, scopeVersion, type Scene } from './scene.ts';

/** A few blocks of text rather than an element a line, since a file may have 100,000. */
function Listing({ value, line = 0 }: { value: Value; line?: number }): VNode {
  const lines = useMemo(
    () => (typeof value === 'string' ? value : jsonText(value, { indent: 2 })).trimEnd().split(/\r\n?|\n/),
    [value],
  );
  const marked = useRef<HTMLElement>(null);
  useLayoutEffect(() => marked.current?.scrollIntoView({ block: 'center', inline: 'start' }), [value, line]);
  const isMarked = Number.isInteger(line) && line >= 1 && line <= lines.length;
  return (
    <div class="scroll listing" tabIndex={0} role="group" aria-label="Text">
      <pre class="numbers" aria-hidden="true">
        {lines.map((_, index) => index + 1).join('\n')}
      </pre>
      {isMarked ? (
        <pre>
          {lines
            .slice(0, line - 1)
            .map((text) => `${text}\n`)
            .join('')}
          <mark ref={marked}>{lines[line - 1]}</mark>
          {`\n${lines.slice(line).join('\n')}`}
        </pre>
      ) : (
        <pre>{lines.join('\n')}</pre>
      )}
    </div>
  );
}

export function Template({ scene }: { scene: Scene }): VNode {
  const { file, line } = scene.place;
  const loaded = useLoaded(async () => {
    const client = scopeClient(scene);
    const [template, files] = await Promise.all([client.template(), client.files()]);
    return { template, files };
  }, [scopeVersion(scene)]);
  return (
    <Await loaded={loaded}>
      {({ template, files }) => {
        const text = files.get(file ?? '');
        return (
          <>
            <div class="toolbar">
              <select
                aria-label="File"
                value={text === undefined ? '' : file}
                onChange={({ currentTarget }) => adjust({ file: currentTarget.value, line: undefined })}
              >
                <option value="">The template, as JSON</option>
                {[...files.keys()].map((name) => (
                  <option key={name} value={name}>
                    {name}
                  </option>
                ))}
              </select>
              {file && text === undefined && (
                <span class="hint">The text of {file} is not among the stack’s files.</span>
              )}
            </div>
            {text === undefined ? <Listing value={template} /> : <Listing value={text} line={Number(line)} />}
          </>
        );
      }}
    </Await>
  );
}
