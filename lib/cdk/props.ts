import type { Duration } from 'aws-cdk-lib';
import type { ITable, StreamViewType } from 'aws-cdk-lib/aws-dynamodb';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { ITopic } from 'aws-cdk-lib/aws-sns';

export type Authentication =
  | { readonly type: 'iam' }
  /** Import the secret with its `encryptionKey` if that is a customer key. */
  | { readonly type: 'scram' | 'mtls'; readonly secret: ISecret };

export interface ReconciliationProps {
  /** The export, as `s3://BUCKET/KEY`, or the path of a module whose default export is a `Source`. */
  readonly source: string;
  /**
   * From one hour to six days.
   * @default Duration.days(1)
   */
  readonly every?: Duration;
  /**
   * Rows a second.
   * @default 2000
   */
  readonly rate?: number;
  /**
   * The customer key that the export is encrypted with.
   * @default - none
   */
  readonly encryptionKey?: IKey;
}

/** There is no setting for retries, record age or the timeout: each could only make an outage skip a batch sooner. */
export interface ReplicaProps {
  /** The MSK cluster, in this account and region. */
  readonly clusterArn: string;
  /** @default { type: 'iam' } */
  readonly authentication?: Authentication;
  /** @default - the definition's */
  readonly topic?: string;
  /**
   * No other mapping may use it. Offsets that it has committed override `startingPosition`.
   * @default - the definition's
   */
  readonly consumerGroup?: string;
  /**
   * Where a group with no offsets starts.
   * @default 'TRIM_HORIZON'
   */
  readonly startingPosition?: 'TRIM_HORIZON' | 'LATEST' | Date;
  /**
   * `omitted` leaves the mapping out, which is the first step in replacing it.
   * @default 'enabled'
   */
  readonly mapping?: 'enabled' | 'disabled' | 'omitted';
  /**
   * Provisioned pollers retry a batch 10,000 times and then put its offsets in the queue.
   * On-demand pollers cost nothing, and retry until the records expire.
   * @default 'provisioned'
   */
  readonly pollers?: 'provisioned' | 'on-demand';
  /**
   * Provisioned only.
   * @default 1
   */
  readonly minimumPollers?: number;
  /**
   * Provisioned only.
   * @default - 10, or `minimumPollers` if that is more
   */
  readonly maximumPollers?: number;
  /**
   * Provisioned only. Mappings in one group share pollers' capacity, and so its price.
   * @default - none
   */
  readonly pollerGroup?: string;
  /** @default 1000 */
  readonly batchSize?: number;
  /**
   * In MB, from 512.
   * @default 1024
   */
  readonly memorySize?: number;
  /** @default RetentionDays.ONE_MONTH */
  readonly logRetention?: RetentionDays;
  /**
   * `WARN` drops the line for each ordinary record.
   * @default 'INFO'
   */
  readonly logLevel?: 'INFO' | 'WARN';
  /**
   * An existing table, with the string partition key `Id` and no sort key.
   * @default - a new one
   */
  readonly table?: ITable;
  /**
   * An existing table of pending events, with the same key.
   * @default - a new one, if the definition remembers events
   */
  readonly pendingTable?: ITable;
  /**
   * Turns on the new table's stream.
   * @default - no stream
   */
  readonly tableStream?: StreamViewType;
  /**
   * It must let CloudWatch publish, so it can't use the AWS-managed key.
   * @default - a new one
   */
  readonly alarmTopic?: ITopic;
  /**
   * Subscribed to the alarm topic.
   * @default - none
   */
  readonly alarmEmail?: string;
  /**
   * Where you host the runbook. Each alarm's description links to its section.
   * @default 'docs/runbook.md'
   */
  readonly runbookUrl?: string;
  /**
   * The base URL of an OTLP/HTTP collector.
   * @default - no traces
   */
  readonly otlpEndpoint?: string;
  /** @default - no schedule */
  readonly reconciliation?: ReconciliationProps;
  /**
   * The `service` dimension of the metrics, and the start of the alarms' names. Unique in the account and region.
   * @default - the stack's name and the construct's path
   */
  readonly serviceName?: string;
  /**
   * More variables for the functions. They also appear in a stack output, so they are no place for secrets.
   * @default - none
   */
  readonly environment?: Record<string, string>;
}
