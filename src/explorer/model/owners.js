/* An owner names some of a recording's threads:
 *     ''                          all of them
 *     'thread#2', 'process#0'     by order in the recording, from 0
 *     'thread:io', 'process:412'  by name or id, as --thread and --process do
 *     'rank:3'                    as --rank does */
import { indices } from '../base/numbers.js';
import { ranksOf } from './ranks.js';

/** @import { Recording } from './recording.js' */

export const OWNER_PATTERN = /^(?:(thread|process|rank(?=:\d+$))(?:#(\d+)|:(.*)))?$/s;

/**
 * `processes` lists those that the owner holds whole.
 * @param {Recording} recording @param {string} owner
 */
export function resolveOwner(recording, owner) {
    const { threads, processes } = recording;
    const [, kind, order, name] = OWNER_PATTERN.exec(owner) ?? [];
    if (kind === 'rank')
        return ranksOf(recording).get(Number(name)) ?? { threads: [], processes: [] };
    /** @param {{name: string, id: number}[]} list */
    const matching = (list) =>
        indices(list.length).filter(
            (i) =>
                !kind || i === Number(order) || list[i].name === name || `${list[i].id}` === name,
        );
    if (kind === 'thread') return { threads: matching(threads), processes: [] };
    const whole = new Set(matching(processes));
    return {
        threads: indices(threads.length).filter((i) => whole.has(threads[i].process)),
        processes: [...whole],
    };
}

/** @param {Recording} recording @param {string} owner */
function parts(recording, owner) {
    const [, kind, order, name] = OWNER_PATTERN.exec(owner) ?? [];
    const list = kind === 'thread' ? recording.threads : recording.processes;
    return { kind, name, one: order ? list[Number(order)] : undefined };
}

/** @param {Recording} recording @param {string} owner */
export function ownerTitle(recording, owner) {
    const { kind, name, one } = parts(recording, owner);
    if (!kind) return 'all threads';
    return one ? `${kind} ${one.name} (${one.id})` : name ? `${kind} ${name}` : owner;
}

/** The same, as words of a command. @param {Recording} recording @param {string} owner */
export function ownerFlags(recording, owner) {
    const { kind, name, one } = parts(recording, owner);
    /* Ids repeat from host to host. */
    const rank = one && ('rank' in one ? one : recording.processes[one.process]).rank;
    return [
        ...(rank !== undefined && rank >= 0 ? ['--rank', String(rank)] : []),
        ...(kind ? [`--${kind}`, String(one?.id ?? name)] : []),
    ];
}

/** Every owner worth offering. @param {Recording} recording */
export function ownersOf({ threads, processes, ranks }) {
    const [seen, repeated] = [new Set(), new Set()];
    for (const { name } of threads) (seen.has(name) ? repeated : seen).add(name);
    return [
        '',
        ...ranks.map(({ number }) => `rank:${number}`),
        ...indices(processes.length > 1 ? processes.length : 0).map((i) => `process#${i}`),
        ...[...repeated].map((name) => `thread:${name}`),
        ...indices(threads.length).map((i) => `thread#${i}`),
    ];
}
