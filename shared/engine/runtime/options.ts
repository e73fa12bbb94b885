import type { Cloud } from '../../builtins/aws/common/access.ts';
import type { StorePorts } from '../../store/store-ports.ts';
import type { RemoteFiles } from '../../protocol/requests.ts';
import type { Settings } from './setup.ts';
import type { Workflows } from '../../protocol/workflows.ts';

export interface EngineOptions extends StorePorts {
  readonly workflows: Workflows;
  readonly settings?: Settings;
  /** Where the API is reached, without `/v1`. Signal URLs start with it. */
  readonly signalBase: () => string;
  /** For a host that is the store's only user: a fresh ID, by which it knows earlier processes' work as dead. */
  readonly process?: string;
  /** How long a silent handler is believed to be at work. It must outlast the handlers' own time limit. */
  readonly leaseSeconds?: number;
  /** A tree that takes longer to check is accepted, and checked in full before any resource is touched. */
  readonly validationSeconds?: number;
  /** Without it, types that need a cloud are refused, unless the stack is simulated. */
  readonly cloud?: Cloud;
  /** Without it, every file must be sent with the request. */
  readonly remoteFiles?: RemoteFiles;
}
