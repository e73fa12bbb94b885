import type { VNode } from 'preact';
import type { Output } from '../api/replies.ts';
import { useLoaded, useRevealed } from './hooks.ts';
import { Await, Empty, Facts, Problem, ValueText } from './parts.tsx';
import { scopeClient, scopeVersion, type Scene } from './scene.ts';

function OutputValue({ scene, output }: { scene: Scene; output: Output }): VNode {
  const { output_key, output_error, description, secret, value } = output;
  const { verb, toggle, ...revealed } = useRevealed(
    async () => scopeClient(scene).output(output_key),
    [scopeVersion(scene)],
  );
  return (
    <>
      <div class="with-button">
        {output_error ? (
          <p class="problem">{output_error}</p>
        ) : (
          <div>
            <ValueText value={revealed.value === undefined ? value : revealed.value} />
          </div>
        )}
        {secret && (
          <button type="button" aria-label={`${verb} ${output_key}`} onClick={toggle}>
            {verb}
          </button>
        )}
      </div>
      <Problem message={revealed.error} />
      {description !== 'No description given' && <p class="hint">{description}</p>}
    </>
  );
}

export function Outputs({ scene }: { scene: Scene }): VNode {
  const loaded = useLoaded(async () => {
    const client = scopeClient(scene);
    const [outputs, { parameters = {} }] = await Promise.all([client.outputs(), client.state()]);
    return { outputs, parameters };
  }, [scopeVersion(scene)]);
  return (
    <div class="scroll padded" tabIndex={0}>
      <Await loaded={loaded}>
        {({ outputs, parameters }) => (
          <>
            <h2>Outputs</h2>
            {outputs.length === 0 && <Empty>This stack has no outputs.</Empty>}
            <Facts
              entries={outputs.map((output) => [
                output.output_key,
                <OutputValue key={`${scene.scope} ${output.output_key}`} scene={scene} output={output} />,
              ])}
            />
            <h2>Parameters</h2>
            <Facts
              entries={Object.entries(parameters).map(([name, value]) => [name, <ValueText value={value} />])}
            />
          </>
        )}
      </Await>
    </div>
  );
}
