import type { APIGatewayProxyEvent, APIGatewayProxyResult } from 'aws-lambda';
import type { Settings } from '../../shared/engine/runtime/setup.ts';
import { gatewayHandler } from '../heat/handler.ts';
import { startRuntime } from '../runtime/runtime.ts';
import { withS3 } from '../runtime/s3.ts';

export function createHandler(
  settings: Settings,
): (event: APIGatewayProxyEvent) => Promise<APIGatewayProxyResult> {
  return gatewayHandler(withS3(startRuntime(settings)));
}
