/* An owner names some of a recording's threads:
 *     ''                          all of them
 *     'thread#2', 'process#0'     by order in the recording, from 0
 *     'thread:io', 'process:412'  by name or id, as --thread and --process do */
import { indices } from '../base/numbers.js';

/** @import { Recording } from './recording.js' */

export const OWNER_PATTERN = /^(?:(thread|process)(?:#(\d+)|:(.*)))?$/s;

/**
 * `processes` lists those that the owner holds whole.
 * @param {Recording} recording @param {string} owner
 */
export function resolveOwner({ threads, processes }, owner) {
    const [, kind, order, name] = OWNER_PATTERN.exec(owner) ?? [];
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
    return kind ? [`--${kind}`, String(one?.id ?? name)] : [];
}

/** Every owner worth offering. @param {Recording} recording */
export function ownersOf({ threads, processes }) {
    const [seen, repeated] = [new Set(), new Set()];
    for (const { name } of threads) (seen.has(name) ? repeated : seen).add(name);
    return [
        '',
        ...indices(processes.length > 1 ? processes.length : 0).map((i) => `process#${i}`),
        ...[...repeated].map((name) => `thread:${name}`),
        ...indices(threads.length).map((i) => `thread#${i}`),
    ];
}
