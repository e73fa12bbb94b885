// moto lets anyone read the snapshot of any AMI, so this EC2 is the test's own.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { awsHost } from '../resources/aws/stacks.ts';
import { hot, ON_AWS, os } from './templates.ts';

const DISK = '<item><deviceName>/dev/xvda</deviceName><ebs><snapshotId>snap-1</snapshotId></ebs></item>';
const IMAGE = `<item><rootDeviceName>/dev/xvda</rootDeviceName><blockDeviceMapping>${DISK}</blockDeviceMapping></item>`;

test.each([
  ['', /There is no AMI/],
  [IMAGE, /can read no snapshot of its root disk/],
])(
  'no volume is made from an AMI that is gone, or whose snapshot is private: %#',
  async (images, message) => {
    const actions = new Set<string | null>();
    const ec2 = createServer((request, response) => {
      void request.toArray().then((chunks) => {
        const action = new URLSearchParams(Buffer.concat(chunks).toString()).get('Action');
        actions.add(action);
        const error =
          '<Response><Errors><Error><Code>InvalidSnapshot.NotFound</Code></Error></Errors></Response>';
        if (action === 'DescribeSnapshots') response.writeHead(400).end(error);
        else response.end(`<${action}Response><imagesSet>${images}</imagesSet></${action}Response>`);
      });
    });
    await once(ec2.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => ec2.close().closeAllConnections());
    const demo = awsHost(`http://127.0.0.1:${(ec2.address() as AddressInfo).port}`).stack();
    const text = hot({ root: os('Cinder::Volume', { image: 'ami-0123456789abcdef0', size: 9 }) });
    await expect(demo.create(text, ON_AWS)).rejects.toThrow(message);
    expect(actions).not.toContain('CreateVolume');
  },
);
