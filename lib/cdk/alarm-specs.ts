import { Duration } from 'aws-cdk-lib';
import { type Metric, TreatMissingData } from 'aws-cdk-lib/aws-cloudwatch';
import { MAX_LAG_SECONDS } from '../deployed.ts';
import { signalsOf, type Watched } from './signals.ts';

export type AlarmSpec = {
  metric: Metric;
  /** Fires when this many of the last so many periods breach. */
  periods?: [breaching: number, of: number];
  missing: TreatMissingData;
  /** What has happened, and what to do first. */
  advice: string;
} & ({ above: number } | { below: number });

const { NOT_BREACHING, BREACHING, IGNORE } = TreatMissingData;

/** For counts that are only published when they are not zero. */
const any = (metric: Metric, advice: string): AlarmSpec => ({
  metric,
  above: 0,
  missing: NOT_BREACHING,
  advice,
});

/** Every alarm by name. The name, in kebab-case, is also its section in the runbook. */
export const alarmSpecs = (watched: Watched) => ({
  ...consumerAlarms(watched),
  ...mappingAlarms(watched),
  ...reconcilerAlarms(watched),
});

function consumerAlarms(watched: Watched) {
  const { names, ours, ...signals } = signalsOf(watched);
  return {
    Lag: {
      metric: signals.lag,
      above: MAX_LAG_SECONDS,
      periods: [3, 5],
      missing: NOT_BREACHING,
      advice:
        'Events are being applied over a minute late. First look for "retrying" in the consumer\'s log.',
    },
    BrokerLag: {
      metric: signals.brokerLag,
      above: MAX_LAG_SECONDS,
      periods: [5, 5],
      // The metric vanishes while the group is unstable, which is no sign of recovery.
      missing: IGNORE,
      advice: 'The broker holds over a minute of unread events. First run `company-replica status`.',
    },
    QueueNotEmpty: any(signals.queueDepth, 'Dead letters are waiting. First run `company-replica dlq list`.'),
    NewDeadLetters: any(
      ours(names.deadLetters),
      'Records are being dead-lettered. First run `company-replica dlq list --since 1h`.',
    ),
    OldDeadLetters: {
      metric: signals.queueAge,
      above: Duration.days(7).toSeconds(),
      missing: NOT_BREACHING,
      advice:
        'A dead letter is over 7 days old, and SQS deletes it at 14. First run `company-replica dlq export`.',
    },
    UnknownEnum: any(
      ours(names.unknownEnum),
      'The source sent an enum value that this release does not know. First find "is unknown" in the consumer\'s log.',
    ),
    VersionRegression: any(
      ours(names.regression),
      'New events carry old versions and are being skipped. First ask whether the source was restored from a backup.',
    ),
    CorruptRow: any(
      ours(names.corrupt),
      'A stored row is unreadable. First find "corrupt-row" in the consumer\'s log, and run `company-replica get` on its id.',
    ),
    FunctionErrors: {
      ...any(
        signals.errors,
        "Invocations keep failing, and each spends one of the batch's retries. First read the last error in the consumer's log.",
      ),
      // An error is dated when its invocation began, so during an outage the latest period is always empty.
      periods: [2, 4],
    },
    FunctionThrottles: {
      ...any(
        signals.throttles,
        "Lambda keeps throttling the consumer. First check the account's concurrency.",
      ),
      periods: [3, 5],
    },
  } satisfies Record<string, AlarmSpec>;
}

function mappingAlarms(
  watched: Watched,
): Partial<Record<'NotPolling' | 'BatchDropped' | 'BatchUndeliverable', AlarmSpec>> {
  const { provisionedMapping: mapping, isEnabled } = watched;
  if (!mapping) return {};
  const { ofMapping } = signalsOf(watched);
  const notPolling: AlarmSpec = {
    // An empty poll reports 0, so an idle topic has samples and a dead mapping has none.
    metric: ofMapping(mapping, 'PolledEventCount').with({ statistic: 'SampleCount' }),
    below: 1,
    periods: [3, 3],
    missing: BREACHING,
    advice: 'The mapping has not polled for 15 minutes. First run `company-replica status`.',
  };
  return {
    ...(isEnabled && { NotPolling: notPolling }),
    BatchDropped: any(
      ofMapping(mapping, 'DroppedEventCount'),
      'Lambda gave up on a batch. First run `company-replica dlq list`, to see whether its offsets arrived.',
    ),
    BatchUndeliverable: any(
      ofMapping(mapping, 'OnFailureDestinationDeliveryErrorCount'),
      "Lambda could not put a failed batch's offsets in the queue. First check that the cluster's VPC can reach SQS, then reconcile.",
    ),
  };
}

function reconcilerAlarms(
  watched: Watched,
): Partial<Record<'ReconciliationFailed' | 'ReconciliationOverdue', AlarmSpec>> {
  const { reconciler } = watched;
  if (!reconciler) return {};
  const { names, ours } = signalsOf(watched);
  const hours = reconciler.every.toHours() + 2;
  return {
    // Lambda's count, since a function that is out of memory or fails to start publishes nothing itself.
    ReconciliationFailed: any(
      reconciler.function.metricErrors(),
      'The scheduled reconciliation failed or ran out of time. First find "reconciliation-failed" in its log.',
    ),
    ReconciliationOverdue: {
      metric: ours(names.reconcile('completed')).with({ period: Duration.hours(1) }),
      below: 1,
      periods: [hours, hours],
      missing: BREACHING,
      advice: `No reconciliation has completed for ${hours} hours. First check that its schedule is enabled.`,
    },
  };
}
