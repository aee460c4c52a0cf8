import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { promisify } from 'node:util';
import dynalite from 'dynalite';
import { buildApp } from 'fauxqs';

const LOOPBACK = '127.0.0.1';

export interface Servers {
  dynamodb: string;
  /** SQS and S3. */
  fauxqs: string;
  stop(): Promise<void>;
}

/** Starts the emulators in this process, on loopback. With a port they take it and the next; without, any free two. */
export async function startServers(port = 0): Promise<Servers> {
  const dynamodb = dynalite({ createTableMs: 0 });
  const fauxqs = buildApp({ logger: false });
  const stop = async () => {
    const closed = [dynamodb.listening && promisify(dynamodb.close.bind(dynamodb))(), fauxqs.close()];
    dynamodb.closeAllConnections();
    fauxqs.server.closeAllConnections();
    await Promise.all(closed);
  };
  try {
    await once(dynamodb.listen(port, LOOPBACK), 'listening');
    await fauxqs.listen({ port: port && port + 1, host: LOOPBACK });
  } catch (error) {
    await stop();
    throw error;
  }
  return { dynamodb: urlOf(dynamodb), fauxqs: urlOf(fauxqs.server), stop };
}

export const urlOf = (server: Server) => `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`;
