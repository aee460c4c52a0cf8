import { snakeCase } from '../define/names.ts';
import type { Replica } from '../define/types.ts';

export type Env = Record<string, string | undefined>;

/** The environment variables that the construct sets, and that the function and the commands read. */
export const VARIABLES = {
  replica: 'REPLICA_NAME',
  table: 'REPLICA_TABLE_NAME',
  pendingTable: 'PENDING_TABLE_NAME',
  queue: 'DEAD_LETTER_QUEUE_URL',
  topic: 'KAFKA_TOPIC',
  group: 'CONSUMER_GROUP',
  service: 'POWERTOOLS_SERVICE_NAME',
  function: 'AWS_LAMBDA_FUNCTION_NAME',
  cluster: 'KAFKA_CLUSTER_ARN',
  auth: 'KAFKA_AUTH',
  secret: 'KAFKA_SECRET_ARN',
  source: 'RECONCILE_SOURCE',
  rate: 'RECONCILE_RATE',
} as const;

export class MissingSettingError extends Error {
  override name = 'MissingSettingError';
}

export function setting(env: Env, variable: string): string {
  const value = env[variable];
  if (!value) throw new MissingSettingError(`${variable} is not set.`);
  return value;
}

/** What goes in front of the table variables of a replica that another one references. */
export const referencePrefix = (referenced: Replica) => `${snakeCase(referenced.name).toUpperCase()}_`;

export const topicOf = (replica: Replica, env: Env) => env[VARIABLES.topic] || replica.topic;
export const serviceOf = (replica: Replica, env: Env) => env[VARIABLES.service] || replica.name;
export const groupOf = (replica: Replica, env: Env) => env[VARIABLES.group] || replica.group;

/** One definition's rules on another's table would overwrite good rows as unreadable. */
export function checkReplicaName(replica: Replica, env: Env): void {
  const deployed = env[VARIABLES.replica];
  if (deployed && deployed !== replica.name) {
    throw new Error(
      `These resources belong to the replica ${deployed}, but the definition is ${replica.name}.`,
    );
  }
}
