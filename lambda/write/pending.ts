import { parse, stringify } from 'devalue';
import * as z from 'zod';
import { version } from '../define/fields.ts';
import { splitKey } from '../define/payload.ts';
import type { Fields, Replica, ReplicaEvent } from '../define/types.ts';

/** An event that found no row, and waits for one. */
export interface Remembered {
  kind: string;
  event: ReplicaEvent;
}

const storedEvent = z.object({
  Kind: z.string(),
  Version: version,
  CreatedAt: z.string(),
  Payload: z.string(),
});

/** The events in a pending entry, oldest first, and whether any had to be passed over as unreadable. */
export function readPending(replica: Replica, item: Fields | undefined) {
  if (!item) return { events: [], damaged: false };
  const stored = Array.isArray(item.Events) ? item.Events : [undefined];
  const events = stored.flatMap((entry): Remembered[] => {
    try {
      const { Kind, Version, CreatedAt, Payload } = storedEvent.parse(entry);
      const identity = splitKey(replica, item.Id as string);
      const event = { ...identity, version: Version, createdAt: CreatedAt, payload: parse(Payload) };
      return Object.hasOwn(replica.events, Kind) ? [{ kind: Kind, event }] : [];
    } catch {
      return [];
    }
  });
  return { events, damaged: events.length < stored.length };
}

/** Payloads go through devalue, which gives back the types that the schema produced, bigints included. */
export const toPendingItem = (key: string, events: readonly Remembered[], writeToken: string): Fields => ({
  Id: key,
  SourceVersion: events.at(-1)?.event.version,
  Events: events.map(({ kind, event }) => ({
    Kind: kind,
    Version: event.version,
    CreatedAt: event.createdAt,
    Payload: stringify(event.payload),
  })),
  WriteToken: writeToken,
});

/** Adds an event in version order. The same list comes back if it adds nothing. */
export function remember(replica: Replica, events: readonly Remembered[], added: Remembered) {
  const { version: addedVersion } = added.event;
  const rivals = events.filter(
    ({ kind }) => kind === added.kind && replica.events[kind]?.ifMissing === 'remember-latest',
  );
  const isKnown = events.some(({ event }) => event.version === addedVersion);
  if (isKnown || rivals.some(({ event }) => event.version > addedVersion)) return events;
  return [...events.filter((event) => !rivals.includes(event)), added].sort((a, b) =>
    Number(a.event.version - b.event.version),
  );
}
