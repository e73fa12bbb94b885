import type { Settings } from '../../shared/engine/runtime/setup.ts';
import { startRuntime } from '../runtime/runtime.ts';
import { withS3 } from '../runtime/s3.ts';
import { handleUpload, type UploadEvent } from '../inbox/handler.ts';

export function createHandler(settings: Settings): (event: UploadEvent) => Promise<void> {
  const runtime = withS3(startRuntime(settings));
  return (event) => handleUpload(runtime, event);
}
