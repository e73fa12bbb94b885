import { afterAll } from 'vitest';
import { createApi } from '../../lambdas/heat/router.ts';
import { DynamoTable } from '../../shared/adapters/dynamo-table.ts';
import { conformanceSuite } from '../conformance/suite.ts';
import { startDynalite } from '../support/dynalite.ts';
import { memoryHost } from '../support/host.ts';

const dynalite = await startDynalite();
const host = memoryHost({ table: new DynamoTable(dynalite.client, dynalite.tableName) });
afterAll(async () => {
  await host.stop();
  await dynalite.stop();
});

// dynalite shares this process, and too many cases at once would stretch those that race a wait.
conformanceSuite(createApi(host.engine), 4);
