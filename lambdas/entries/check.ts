import { setupFrom } from '../../shared/assembly.ts';
import type { Settings } from '../../shared/engine/runtime/setup.ts';

/** Throws what would stop every function from starting, such as two plugins that claim one name. */
export function checkSettings(settings: Settings): void {
  if (settings.plugins?.some((plugin) => typeof plugin?.name !== 'string'))
    throw new Error('The default export of a plugin must be an object with a "name"');
  setupFrom(settings);
}

export { connectClouds } from '../../shared/assembly.ts';
