import {
  EventSourceMapping,
  type EventSourceMappingOptions,
  type IFunction,
  MetricType,
  SourceAccessConfigurationType,
  StartingPosition,
} from 'aws-cdk-lib/aws-lambda';
import { SqsDlq } from 'aws-cdk-lib/aws-lambda-event-sources';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import type { Subscription } from './cluster.ts';
import type { ReplicaProps } from './props.ts';

/** The most that Lambda allows. With a destination, it would read "for ever" as 10. */
const RETRY_ATTEMPTS = 10_000;

const SECRET_TYPES = {
  scram: SourceAccessConfigurationType.SASL_SCRAM_512_AUTH,
  mtls: SourceAccessConfigurationType.CLIENT_CERTIFICATE_TLS_AUTH,
};

export function createMapping(
  scope: Construct,
  { target, queue, subscription }: { target: IFunction; queue: IQueue; subscription: Subscription },
  props: ReplicaProps,
): EventSourceMapping {
  const { clusterArn, topic, group, authentication } = subscription;
  return new EventSourceMapping(scope, 'Mapping', {
    target,
    eventSourceArn: clusterArn,
    kafkaTopic: topic,
    kafkaConsumerGroupId: group,
    enabled: props.mapping !== 'disabled',
    batchSize: props.batchSize ?? 1000,
    sourceAccessConfigurations:
      authentication.type === 'iam'
        ? undefined
        : [{ type: SECRET_TYPES[authentication.type], uri: authentication.secret.secretArn }],
    ...startingAt(props.startingPosition ?? 'TRIM_HORIZON'),
    // On-demand pollers have no retry setting. Given a destination, they discard a batch after an undocumented count.
    ...(props.pollers === 'on-demand' ? {} : provisioned(queue, props)),
  });
}

function startingAt(start: NonNullable<ReplicaProps['startingPosition']>): EventSourceMappingOptions {
  if (typeof start === 'string') return { startingPosition: StartingPosition[start] };
  return {
    startingPosition: StartingPosition.AT_TIMESTAMP,
    startingPositionTimestamp: Math.floor(start.getTime() / 1000),
  };
}

function provisioned(
  queue: IQueue,
  { minimumPollers = 1, maximumPollers, pollerGroup }: ReplicaProps,
): EventSourceMappingOptions {
  return {
    provisionedPollerConfig: {
      minimumPollers,
      maximumPollers: maximumPollers ?? Math.max(10, minimumPollers),
      pollerGroupName: pollerGroup,
    },
    retryAttempts: RETRY_ATTEMPTS,
    onFailure: new SqsDlq(queue),
    metricsConfig: { metrics: [MetricType.EVENT_COUNT, MetricType.ERROR_COUNT] },
  };
}
