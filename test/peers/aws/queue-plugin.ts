// A resource type that calls AWS. The bundler finds its import from this folder.
import type { Plugin, ResourcePlugin } from 'calor-engine';

const queue: ResourcePlugin = {
  type: 'Test::Queue',
  needsCloud: true,
  properties: { name: { type: 'string', required: true }, refuse: { type: 'string' } },
  attributes: { arn: { type: 'string' } },
  async create({ aws, properties }) {
    // As a cloud does, it repeats what it was given.
    if (properties.string('refuse')) throw new Error(`${properties.string('refuse')} is not allowed`);
    const { CreateQueueCommand, SQSClient } = await import('@aws-sdk/client-sqs');
    const { QueueUrl } = await aws
      .client(SQSClient)
      .send(new CreateQueueCommand({ QueueName: properties.string('name') }));
    return { done: true, physicalId: QueueUrl };
  },
  async delete({ aws, physicalId }) {
    const { DeleteQueueCommand, SQSClient } = await import('@aws-sdk/client-sqs');
    await aws.client(SQSClient).send(new DeleteQueueCommand({ QueueUrl: physicalId }));
    return { done: true };
  },
  async attribute({ aws, physicalId }) {
    const { GetQueueAttributesCommand, SQSClient } = await import('@aws-sdk/client-sqs');
    const request = new GetQueueAttributesCommand({ QueueUrl: physicalId, AttributeNames: ['QueueArn'] });
    return (await aws.client(SQSClient).send(request)).Attributes?.QueueArn ?? null;
  },
};

export default { name: 'queue', resources: [queue] } satisfies Plugin;
