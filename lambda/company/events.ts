import * as z from 'zod';
import { guid, optionalGuid, text, timestamp, version } from '../define/fields.ts';

/** The whole company. `Type` and `Status` are any text, because identity may add values before we learn of them. */
export const companySnapshot = z.object({
  CompanyId: guid,
  Version: version,
  Name: text,
  Type: text,
  Status: text,
  LogoFileId: optionalGuid,
});
export type CompanySnapshot = z.infer<typeof companySnapshot>;

/** Only a signal. Its time and reason are checked and then dropped, so that nothing can store them. */
export const companySuspension = z
  .object({ CompanyId: guid, Version: version, SuspendedAt: timestamp, Reason: z.string() })
  .transform(({ CompanyId, Version }) => ({ CompanyId, Version }));
