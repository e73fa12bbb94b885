import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { MASK } from '../../shared/values/values.ts';
import type { Output } from '../api/replies.ts';
import { useLoaded } from './hooks.ts';
import { Await, Empty, Facts, ValueText } from './parts.tsx';
import { scopeClient, scopeVersion, type Scene } from './scene.ts';

function OutputValue({ output }: { output: Output }): VNode {
  const { output_key, output_error, description, secret, value } = output;
  const [revealed, setRevealed] = useState(false);
  const verb = revealed ? 'Hide' : 'Reveal';
  return (
    <>
      <div class="with-button">
        {output_error ? (
          <p class="problem">{output_error}</p>
        ) : (
          <div>
            <ValueText value={secret && !revealed ? MASK : value} />
          </div>
        )}
        {secret && (
          <button type="button" aria-label={`${verb} ${output_key}`} onClick={() => setRevealed(!revealed)}>
            {verb}
          </button>
        )}
      </div>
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
            <Facts entries={outputs.map((output) => [output.output_key, <OutputValue output={output} />])} />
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
