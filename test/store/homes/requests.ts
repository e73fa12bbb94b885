import { fromJs, type UpdateRequest, type ValueMap } from 'calor-engine';

/** A request as JSON, so that it can be kept and sent again. */
export interface Sent extends Omit<UpdateRequest, 'template' | 'files' | 'environment' | 'parameters'> {
  template?: string;
  files?: Record<string, string>;
  environment?: object;
  parameters?: object;
}

export function requestOf({ template, files, environment, parameters, ...rest }: Sent): UpdateRequest {
  return {
    ...rest,
    ...(template && { template: { file: 'top.yaml', text: template } }),
    ...(files && { files: new Map(Object.entries(files)) }),
    ...(environment && { environment: fromJs(environment) }),
    ...(parameters && { parameters: fromJs(parameters) as ValueMap }),
  };
}

export const PASSWORD = 'correct-horse-battery';
export const UPLOAD = { key: 'default/uploaded.yaml', sequencer: '0a', at: 1 };
