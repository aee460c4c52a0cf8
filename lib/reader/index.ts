export { type Company, type CompanyReader, createCompanyReader } from './companies.ts';
export { createReader, type Reader, type ReaderOptions, type ReplicaReader, type Stored } from './reader.ts';
