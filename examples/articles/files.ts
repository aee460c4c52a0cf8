import { S3 } from '@aws-sdk/client-s3';
import { type Rejection, reject, type Tools } from 'company-replica/define';

const s3 = new S3({ requestHandler: { requestTimeout: 60_000, throwOnRequestTimeout: true } });

export const ourKey = (articleId: string, file: string) => `${articleId}/${file}`;

/** Repeatable: a second run writes the same bytes to the same keys. */
export async function copyFiles(
  articleId: string,
  files: string[],
  { env, signal }: Tools,
): Promise<Rejection | undefined> {
  try {
    for (const file of files) {
      const CopySource = `${env.UPLOADS_BUCKET}/${encodeURIComponent(file)}`;
      await s3.copyObject(
        { CopySource, Bucket: env.FILES_BUCKET, Key: ourKey(articleId, file) },
        { abortSignal: signal },
      );
    }
    return undefined;
  } catch (error) {
    // Waiting won't make the file appear, and would hold up the partition. Any other failure is retried.
    if ((error as Error).name === 'NoSuchKey')
      return reject('missing-file', 'every file in Files must have been uploaded');
    throw error;
  }
}
