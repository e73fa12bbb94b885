// The app that cdk.json runs.
import { existsSync, readFileSync } from 'node:fs';
import { App } from 'aws-cdk-lib';
import { messageOf } from '../../shared/values/diagnostics.ts';
import { readConfig } from '../config/config.ts';
import { calorStack } from './stack.ts';

/** The CDK's command passes this on. Without it, as in `npm run synth`, nothing else would. */
function contextInFile(): Record<string, unknown> | undefined {
  if (!existsSync('cdk.json')) return undefined;
  return (JSON.parse(readFileSync('cdk.json', 'utf8')) as { context?: Record<string, unknown> }).context;
}

try {
  const app = new App({ context: contextInFile(), outdir: process.env.CDK_OUTDIR ?? 'cdk.out' });
  const { artifactId } = calorStack(app, readConfig());
  console.error(`Synthesized ${app.synth().getStackArtifact(artifactId).templateFullPath}`);
} catch (error) {
  console.error(`error: ${messageOf(error)}`);
  process.exitCode = 1;
}
