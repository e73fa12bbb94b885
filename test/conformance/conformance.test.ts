import { afterAll } from 'vitest';
import { createApi } from '../../lambdas/heat/router.ts';
import { memoryHost } from '../support/host.ts';
import { conformanceSuite } from './suite.ts';

const host = memoryHost();
afterAll(() => host.stop());

conformanceSuite(createApi(host.engine), 16);
