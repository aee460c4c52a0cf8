import { Stack } from 'aws-cdk-lib';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { Bucket } from 'aws-cdk-lib/aws-s3';
import { KafkaReplica } from 'company-replica';
import type { Construct } from 'constructs';
import definition from './replica.ts';

export class ArticlesStack extends Stack {
  constructor(
    scope: Construct,
    id: string,
    { clusterArn, journals }: { clusterArn: string; journals: KafkaReplica },
  ) {
    super(scope, id);
    const uploads = Bucket.fromBucketName(this, 'Uploads', 'publishing-uploads');
    const files = new Bucket(this, 'Files', { enforceSSL: true });

    const replica = new KafkaReplica(this, 'Articles', {
      definition,
      entry: `${import.meta.dirname}/replica.ts`,
      clusterArn,
      references: [journals],
      environment: { UPLOADS_BUCKET: uploads.bucketName, FILES_BUCKET: files.bucketName },
    });

    // A replay runs beforeCommit too, so the operator needs what the function needs.
    for (const { grantPrincipal } of [replica.function, replica.operatorPolicy]) {
      const allow = (actions: string[], resource: string) =>
        grantPrincipal.addToPrincipalPolicy(new PolicyStatement({ actions, resources: [resource] }));
      allow(['s3:GetObject', 's3:GetObjectTagging'], uploads.arnForObjects('*'));
      allow(['s3:PutObject', 's3:PutObjectTagging'], files.arnForObjects('*'));
      // Without this, S3 reports a missing file as denied access, which would be retried.
      allow(['s3:ListBucket'], uploads.bucketArn);
    }
  }
}
