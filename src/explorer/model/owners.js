/* An owner names some of a recording's threads:
 *     ''                          all of them
 *     'thread#2', 'process#0'     by order in the recording, from 0, as --thread '#2' does
 *     'thread:io', 'process:412'  by name or id, as --thread and --process do
 *     'rank:3'                    as --rank does */
import { oncePer } from '../base/memo.js';
import { indices } from '../base/numbers.js';
import { ranksOf } from './ranks.js';

/** @import { Recording } from './recording.js' */

export const OWNER_PATTERN = /^(?:(thread|process|rank(?=:\d+$))(?:#(\d+)|:(.*)))?$/s;

const everyoneIn = oncePer((/** @type {Recording} */ { threads, processes }) => ({
    threads: indices(threads.length),
    processes: indices(processes.length),
}));

/**
 * `processes` lists those that the owner holds whole.
 * @param {Recording} recording @param {string} owner
 */
export function resolveOwner(recording, owner) {
    const { threads, processes } = recording;
    const [, kind, order, name] = OWNER_PATTERN.exec(owner) ?? [];
    if (!kind) return everyoneIn(recording);
    if (kind === 'rank')
        return ranksOf(recording).get(Number(name)) ?? { threads: [], processes: [] };
    /** @param {{name: string, id: number}[]} list */
    const matching = (list) =>
        indices(list.length).filter(
            (i) => i === Number(order) || list[i].name === name || `${list[i].id}` === name,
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

/** @typedef {{rank?: string, process?: string, thread?: string}} Flags */

/** What a command takes with these flags, as resolveOwner() gives it. @param {Recording} recording @param {Flags} flags */
function takenBy(recording, flags) {
    const taken = Object.entries(flags).map(([kind, word]) =>
        resolveOwner(recording, word.startsWith('#') ? kind + word : `${kind}:${word}`),
    );
    const common = (/** @type {number[][]} */ lists) =>
        lists.reduce((all, list) => list.filter((i) => all.includes(i)));
    return [
        common(taken.map(({ threads }) => threads)),
        common(taken.map(({ processes }) => processes)),
    ];
}

/**
 * The plainest words of a command that take just the owner's threads in each of some recordings. An
 * id is not always enough: it lasts through exec, and repeats from host to host.
 * @param {Recording[]} recordings @param {string} owner
 */
export function ownerFlags(recordings, owner) {
    const [first] = recordings;
    const { kind, name, one } = parts(first, owner);
    if (!kind) return [];
    if (!one) return [`--${kind}`, name ?? owner.slice(kind.length)];
    const process = 'process' in one ? first.processes[one.process] : one;
    const rank = process.rank >= 0 ? { rank: String(process.rank) } : {};
    /** @type {Flags[]} */
    const choices = [
        { ...rank, [kind]: String(one.id) },
        { ...rank, [kind]: one.name },
        { ...rank, process: process.name, [kind]: String(one.id) },
    ];
    const isExact = (/** @type {Flags} */ flags) =>
        recordings.every((recording) => {
            const { threads, processes } = resolveOwner(recording, owner);
            return takenBy(recording, flags).join(';') === [threads, processes].join(';');
        });
    const flags = choices.find(isExact) ?? { [kind]: owner.slice(kind.length) };
    return Object.entries(flags).flatMap(([key, word]) => [`--${key}`, word]);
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
