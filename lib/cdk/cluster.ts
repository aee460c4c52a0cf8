import { Fn } from 'aws-cdk-lib';
import { Grant, type IGrantable, type IRole } from 'aws-cdk-lib/aws-iam';
import { acknowledge } from './function.ts';
import type { Authentication } from './props.ts';
import { allow } from './storage.ts';

/** What is read, from where, and as whom. */
export interface Subscription {
  clusterArn: string;
  topic: string;
  group: string;
  authentication: Authentication;
}

/** These work on an ARN that is only known at deployment, too. */
export const clusterName = (clusterArn: string) => Fn.select(1, Fn.split('/', clusterArn));

function arnWithin(clusterArn: string, type: 'topic' | 'group', name: string): string {
  const parts = Fn.split(':cluster/', clusterArn);
  return `${Fn.select(0, parts)}:${type}/${Fn.select(1, parts)}/${name}`;
}

/** Enough to fetch from the topic, but not to join a group. */
export function grantFetch(grantee: IGrantable, { clusterArn, topic, authentication }: Subscription): void {
  allow(grantee, ['kafka:GetBootstrapBrokers'], clusterArn);
  if (authentication.type === 'iam') {
    allow(grantee, ['kafka-cluster:Connect'], clusterArn);
    allow(
      grantee,
      ['kafka-cluster:DescribeTopic', 'kafka-cluster:ReadData'],
      arnWithin(clusterArn, 'topic', topic),
    );
    return;
  }
  const { secretArn, secretFullArn, encryptionKey } = authentication.secret;
  const secret = secretFullArn ?? `${secretArn}-??????`;
  allow(grantee, ['secretsmanager:GetSecretValue'], secret);
  if (encryptionKey) {
    allow(grantee, ['kms:Decrypt'], encryptionKey.keyArn);
  } else if (authentication.type === 'scram') {
    // MSK only takes SCRAM secrets under a customer key. Not knowing which, allow any, but for this secret alone.
    const conditions = { StringLike: { 'kms:EncryptionContext:SecretARN': secret } };
    Grant.addToPrincipal({ grantee, actions: ['kms:Decrypt'], resourceArns: ['*'], conditions });
  }
}

/** Lambda's pollers act under the function's role. */
export function grantPolling(role: IRole, subscription: Subscription): void {
  const { clusterArn, group, authentication } = subscription;
  grantFetch(role, subscription);
  allow(role, ['kafka:DescribeClusterV2'], clusterArn);
  if (authentication.type === 'scram') allow(role, ['kafka:ListScramSecrets'], clusterArn);
  if (authentication.type === 'iam') {
    allow(
      role,
      ['kafka-cluster:DescribeGroup', 'kafka-cluster:AlterGroup'],
      arnWithin(clusterArn, 'group', group),
    );
  }

  const network = [
    'CreateNetworkInterface',
    'DeleteNetworkInterface',
    'DescribeNetworkInterfaces',
    'DescribeSecurityGroups',
    'DescribeSubnets',
    'DescribeVpcs',
  ];
  allow(
    role,
    network.map((action) => `ec2:${action}`),
    '*',
  );
  acknowledge(
    role,
    'IAM5[Resource::*]',
    "Lambda's pollers make network interfaces in the cluster's subnets. Those have no ARN in advance, and EC2's Describe actions take none.",
  );
}
