export type { Alarms } from './cdk/alarms.ts';
export { CompanyReplica, type CompanyReplicaProps } from './cdk/company-replica.ts';
export { KafkaReplica, type KafkaReplicaProps } from './cdk/kafka-replica.ts';
export type { Authentication, ReconciliationProps, ReplicaProps } from './cdk/props.ts';
export { CompanyReplicaStack } from './cdk/stack.ts';
