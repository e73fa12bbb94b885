import type { ActionContext, Properties, ResourcePlugin } from '../../../plugin.ts';

/**
 * Manages one AWS type through its own service's API. The type's schema supplies the rest. Its physical ID
 * is what CloudFormation's `Ref` gives, unless it has `referenceId`. Its attributes have CloudFormation's names.
 */
export interface DirectPlugin
  extends
    Pick<
      ResourcePlugin,
      'type' | 'create' | 'cancel' | 'snapshot' | 'suspend' | 'resume' | 'simulate' | 'dependencies'
    >,
    Pick<ResourcePlugin, 'validate' | 'replaces' | 'refuses' | 'fixedName' | 'referenceId'>,
    Required<Pick<ResourcePlugin, 'update' | 'delete' | 'read' | 'adopt'>> {
  /** Whether it applies every one of these properties. If not, Cloud Control gets the resource. */
  handles(properties: Properties): boolean;
  /** The resource's name in Cloud Control, where that cannot be told from its physical ID and properties. */
  identifier?(context: ActionContext): string | Promise<string>;
}
