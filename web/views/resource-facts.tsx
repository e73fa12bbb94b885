import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { positionText, type Position } from '../../shared/values/diagnostics.ts';
import { isMap, MASK, type Value } from '../../shared/values/values.ts';
import { hrefOf } from '../model/place.ts';
import { isWaiting, reasonOf, resourceStatus, resourceTone } from '../model/status.ts';
import { nameOf, parentOf, type Member } from '../model/tree.ts';
import { Executions } from './executions.tsx';
import { useLoaded } from './hooks.ts';
import { Await, Empty, Facts, Status, ValueText } from './parts.tsx';
import { clientOf, drillHref, resourceHref, type Scene } from './scene.ts';
import { Wait } from './waits.tsx';

const LINKS_SHOWN = 12;

function Values({ values, masked }: { values: Value; masked?: boolean }): VNode {
  if (!isMap(values) || values.size === 0) return <Empty>None.</Empty>;
  return (
    <Facts
      entries={[...values].map(([name, value]) => [
        name,
        <ValueText value={masked && value !== null ? MASK : value} />,
      ])}
    />
  );
}

/** The API does not say which attributes are secret, so all of them wait to be asked for. */
function Attributes({ values }: { values: Value }): VNode {
  const [revealed, setRevealed] = useState(false);
  return (
    <section aria-label="Attributes">
      <div class="with-button">
        <h3>Attributes</h3>
        {isMap(values) && [...values.values()].some((value) => value !== null) && (
          <button type="button" onClick={() => setRevealed(!revealed)}>
            {revealed ? 'Hide values' : 'Reveal values'}
          </button>
        )}
      </div>
      <Values values={values} masked={!revealed} />
    </section>
  );
}

function related(scene: Scene, keys: readonly string[]): VNode | undefined {
  if (keys.length === 0) return undefined;
  return (
    <span class="related">
      {keys.slice(0, LINKS_SHOWN).map((key) => (
        <a href={resourceHref(scene, key)}>{nameOf(key)}</a>
      ))}
      {keys.length > LINKS_SHOWN && `and ${(keys.length - LINKS_SHOWN).toLocaleString()} more`}
    </span>
  );
}

function sourceLink({ place }: Scene, key: string, at: Position): VNode {
  const href = hrefOf({ ...place, tab: 'template', in: parentOf(key), file: at.file, line: String(at.line) });
  return <a href={href}>{positionText(at)}</a>;
}

interface Props {
  readonly scene: Scene;
  readonly member: Member;
  /** Changes when something happens to the resource. */
  readonly version: string | undefined;
}

export function ResourceFacts({ scene, member, version }: Props): VNode {
  const { key, resource, requires, requiredBy } = member;
  const loaded = useLoaded(
    async () => clientOf(scene, resource, 'stack')?.resource(resource.resource_name),
    [version, resource.resource_status, scene.stack.busy],
  );
  const { source, description } = loaded.value ?? {};
  const tone = resourceTone(resource);
  const size = scene.tree.children(key).length;
  return (
    <>
      <Status text={resourceStatus(resource)} tone={tone} />
      {isWaiting(resource) ? (
        <div class="wait">
          <Wait scene={scene} resource={resource} />
        </div>
      ) : (
        reasonOf(resource) && <p class={tone === 'failed' ? 'problem' : 'hint'}>{reasonOf(resource)}</p>
      )}
      <Facts
        entries={[
          ['Type', resource.resource_type],
          ['Description', description],
          ['Physical ID', resource.physical_resource_id && <code>{resource.physical_resource_id}</code>],
          ['Source', source && sourceLink(scene, key, source)],
          [
            'Nested stack',
            size > 0 && <a href={drillHref(scene, key)}>Drill down ({size.toLocaleString()})</a>,
          ],
          ['Needs', related(scene, requires)],
          ['Needed by', related(scene, requiredBy)],
        ]}
      />
      <Await loaded={loaded}>
        {(detail) => (
          <>
            <section aria-label="Properties">
              <h3>Properties</h3>
              <Values values={detail?.properties ?? null} />
            </section>
            <Attributes values={detail?.attributes ?? null} />
          </>
        )}
      </Await>
      <Executions scene={scene} resource={resource} version={version} />
    </>
  );
}
