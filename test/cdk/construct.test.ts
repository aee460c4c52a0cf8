import { CfnParameter, Stack } from 'aws-cdk-lib';
import { AttributeType, Table, TableEncryption } from 'aws-cdk-lib/aws-dynamodb';
import { AccountRootPrincipal, Role } from 'aws-cdk-lib/aws-iam';
import { CompanyReplica } from '../../lib/index.ts';
import { CLUSTER, inspect, newApp, newConstruct } from '../support/cdk.ts';

it('grants the feed reads by id, and nothing else', () => {
  const { stack, replica } = newConstruct();
  replica.grantRead(new Role(stack, 'Reader', { assumedBy: new AccountRootPrincipal() }));

  expect(inspect(stack).permissions('IAM::Policy', 'Reader')).toEqual({
    'dynamodb:GetItem': ['CompaniesTable'],
    'dynamodb:BatchGetItem': ['CompaniesTable'],
  });
});

it("can decrypt an existing table under a customer's key", () => {
  const partitionKey = { name: 'Id', type: AttributeType.STRING };
  const { stack } = newConstruct((scope) => ({
    table: new Table(scope, 'Own', { partitionKey, encryption: TableEncryption.CUSTOMER_MANAGED }),
  }));

  expect(inspect(stack).permissions('IAM::Policy', 'Consumer')['kms:Decrypt']).toEqual(['OwnKey']);
});

it('takes a cluster that is only known at deployment', () => {
  const { stack } = newConstruct((scope) => ({
    clusterArn: new CfnParameter(scope, 'Cluster').valueAsString,
  }));

  expect(inspect(stack).permissions('IAM::Policy', 'Consumer')['kafka-cluster:ReadData']).toEqual([
    expect.stringMatching(/Fn::Split.*:topic\/.*\/pin\.identity\.companies\.v1/),
  ]);
});

it('can stand twice in one stack, but not under one group', () => {
  const { stack } = newConstruct();
  new CompanyReplica(stack, 'Rebuild', { clusterArn: CLUSTER, consumerGroup: 'rebuild' });
  const names = inspect(stack)
    .all('CloudWatch::Alarm')
    .map(({ AlarmName }) => AlarmName);

  expect(names).toEqual(expect.arrayContaining(['Feed-Companies/Lag', 'Feed-Rebuild/Lag']));
  expect(() => new CompanyReplica(stack, 'Third', { clusterArn: CLUSTER })).toThrow(
    'is taken by Feed/Companies',
  );
});

it.each([
  [{ clusterArn: 'demo' }, "clusterArn must be an MSK cluster's ARN"],
  [{ authentication: { type: 'mtls' } }, 'mtls authentication needs a secret'],
  [{ environment: { REPLICA_TABLE_NAME: 'x' } }, 'must not set REPLICA_TABLE_NAME'],
  [{ startingPosition: new Date('never') }, 'startingPosition must be'],
])('refuses %j', (props, message) => {
  expect(() => newConstruct(() => props)).toThrow(message);
});

it('refuses a cluster in another region', () => {
  const stack = new Stack(newApp(), 'Feed', { env: { region: 'eu-west-1' } });

  expect(() => new CompanyReplica(stack, 'Companies', { clusterArn: CLUSTER })).toThrow(
    'the cluster is in us-east-1, but the stack is in eu-west-1',
  );
});
