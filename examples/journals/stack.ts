import { Stack } from 'aws-cdk-lib';
import { KafkaReplica } from 'company-replica';
import type { Construct } from 'constructs';
import definition from './replica.ts';

export class JournalsStack extends Stack {
  readonly replica: KafkaReplica;

  constructor(scope: Construct, id: string, { clusterArn }: { clusterArn: string }) {
    super(scope, id);
    this.replica = new KafkaReplica(this, 'Journals', {
      definition,
      entry: `${import.meta.dirname}/replica.ts`,
      clusterArn,
    });
  }
}
