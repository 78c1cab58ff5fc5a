/* A recording, as src/analysis/page describes it. Times are microseconds from its start. Amounts
 * are in the unit of its cost. The page has one such recording for each cost, and they share all but the
 * samples and the totals. */
import { formatBytes, formatSeconds, formatWhole, shortPaths } from '../base/format.js';
import { oncePer } from '../base/memo.js';
import { lowerBound, spanOf } from '../base/numbers.js';
import { mergeStreams, readStream } from './streams.js';
import { makeTree } from './tree.js';
import { unpack } from './unpack.js';

/** @import { HotPaths } from '../paths/model.js' */
/** @import { Range } from './state.js' */
/** @import { Samples } from './streams.js' */
/** @import { Column } from './unpack.js' */

/**
 * @typedef {[file: number, line: number]} Line
 * @typedef {[name: string, module: string, mpiCall?: string]} Described A function. The call is '' where it is in MPI and has no name.
 *
 * @typedef {object} Details What src/analysis/page/functions.c says of a function.
 * @property {boolean} [own]
 * @property {'runtime' | 'entry'} [role] Among a stack's outermost frames.
 * @property {string} [short]
 * @property {string} [bare]
 * @property {string} [call] The name by which own code calls it.
 * @property {number} [home] Its source file, in `homes`.
 * @property {string} [build] Of its module, if it is named by its address.
 * @property {boolean} [lost] Its binary has changed or gone.
 *
 * @typedef {object} Holder A thread or a process.
 * @property {string} name
 * @property {number} id
 * @property {number} start
 * @property {number} end
 *
 * @typedef {object} Phase
 * @property {string} name
 * @property {string} path
 * @property {number} parent
 * @property {number} depth
 * @property {number} count With those that never ended, as in `wall`.
 * @property {number} drawn How many of those instances have their times.
 * @property {number} wall In seconds.
 * @property {Line | null} marker
 *
 * @typedef {object} Counter
 * @property {string} name
 * @property {boolean} own It is the program's.
 * @property {boolean} isCost It adds up the samples.
 * @property {Line | null} [marker]
 * @property {boolean} [sampled]
 * @property {boolean} [scaled]
 * @property {[process: number, begin: number, end: number][]} [histories] A level's settings.
 *
 * @typedef {object} Cost What the samples add up to.
 * @property {string} name As --cost takes it.
 * @property {keyof typeof UNITS} unit
 * @property {string} meaning Such as "CPU time".
 * @property {string} rate What an amount of it in each second is called, such as "cores".
 * @property {number} drift The part of it by which equal runs may differ.
 * @property {number} grain Where the total is an estimate, what a typical sample stands for.
 * @property {boolean} hasTicks Some samples are the timer's.
 * @property {string[]} streams Each goes by the name of the first cost that has it.
 *
 * @typedef {object} Head
 * @property {string} path As `sect view` was given it.
 * @property {string[]} flags What other commands need, to read it as the page does.
 * @property {string} command
 * @property {string} event
 * @property {string} source
 * @property {Cost[]} costs
 * @property {{cost: string, owner: string}} opening What to show first.
 * @property {{reason: string, object: string}[]} causes Of waits. The object is a lock, a file or ''.
 * @property {number} duration
 * @property {number} [peakTime] When the heap was largest, if that is known.
 * @property {number} interval The length of a cell of the counters.
 * @property {string[]} warnings
 * @property {string[]} hints
 * @property {{own: boolean, added: string[], hidden: string[]}} rules How the page first trims stacks.
 * @property {(Holder & {rank: number, continued: boolean})[]} processes One for each program: exec continues one in the next. Their rank is -1 if they have none.
 * @property {{number: number, host: string}[]} ranks By number.
 * @property {(Holder & {process: number})[]} threads
 * @property {Phase[]} phases Phase 0 is "(none)".
 * @property {{name: string, start: number, end: number, group: number}[]} foundPhases
 * @property {HotPaths} hot
 * @property {import('../data/model.js').TimeByData} [data]
 * @property {Counter[]} counters The names that metrics can use.
 * @property {{name: string, module: string, start: string, size: number}[]} sections
 * @property {{path: string, text?: string, absence?: string, changed?: boolean}[]} files File 0 is none.
 *
 * @typedef {ReturnType<typeof assemble> & ReturnType<typeof costParts> & {inCost: (name: string) => Recording}} Assembled
 * @typedef {Assembled & {whole?: Assembled, spots: {called?: Uint32Array}}} Recording The rest is shape.js's.
 */

/* The first functions and nodes are synthetic: "(cut)", and one for each kind of unsampled cost. */
export const CUT_FUNCTION = 0;
export const STARTUP_FUNCTION = 1;
export const FIRST_REAL_FUNCTION = 22;
export const FIRST_UNSAMPLED_NODE = 2;

/** The last functions stand for the stacks of which nothing is shown. @type {Described[]} */
const STAND_INS = [
    ['(no own code)', ''],
    ['(hidden)', ''],
];

/** The start-up is kind 0, and then user mode and the kernel take turns. @param {number} kind */
export const isUnsampledInKernel = (kind) => kind > 0 && kind % 2 === 0;

/* A thread can spend at most one second in each second, and any amount of the rest. */
const UNITS = {
    seconds: { formatCost: formatSeconds, mostPerThread: 1, usualSample: 1e-3 },
    bytes: { formatCost: formatBytes, mostPerThread: Infinity, usualSample: 1 },
    count: { formatCost: formatWhole, mostPerThread: Infinity, usualSample: 1 },
};

/** @param {{functions: Described[], functionDetails: Details[], homes: string[]}} described */
function functionsOf({ functions, functionDetails, homes }) {
    return [...functions, ...STAND_INS].map(([name, module, mpiCall], id) => {
        const {
            own = false,
            role,
            short = name,
            bare = short,
            call,
            home,
            build,
            lost,
        } = functionDetails[id] ?? {};
        return {
            ...{ name, short, bare, module, mpiCall, own, role, build, lost },
            calledAs: call ?? bare.replace('@plt', ''),
            home: home === undefined ? '' : homes[home],
        };
    });
}

/**
 * @param {Head & Parameters<typeof functionsOf>[0]} described
 * @param {Record<string, Column>} columns
 * @param {string} name
 */
function assemble({ functions, functionDetails, homes, ...head }, columns, name) {
    const spotLine = new Uint32Array(columns.spotLine);
    return {
        ...head,
        columns,
        name,
        functions: functionsOf({ functions, functionDetails, homes }),
        /** Stacks of functions. */
        calls: makeTree(columns.callParent, columns.callFunction),
        /** Stacks of places. */
        lines: makeTree(columns.lineParent, columns.linePlace),
        places: {
            function: columns.placeFunction,
            file: columns.placeFile,
            line: columns.placeLine,
        },
        /** A spot is a distinct stack, section and cause where samples fell. The last two
         * count from 1, and 0 is none. */
        spots: {
            line: spotLine,
            call: spotLine.map((node) => columns.lineCall[node]),
            section: columns.spotSection,
            cause: columns.spotCause,
        },
        /** By thread, then phase, then time. */
        instances: {
            start: columns.instanceStart,
            length: columns.instanceLength,
            phase: columns.instancePhase,
        },
    };
}

/** @param {Cost} cost @param {Record<string, Column>} columns @param {(name: string) => Samples} streamOf */
function costParts(cost, columns, streamOf) {
    const read = (/** @type {string} */ name) => columns[`${cost.name}.${name}`];
    return {
        cost,
        ...UNITS[cost.unit],
        samples: mergeStreams(
            cost.streams.map((stream) => ({
                samples: streamOf(stream),
                factors: columns[`${stream}.${cost.name}`],
            })),
        ),
        /** For each thread, the cost of its samples, and the part of that which is inferred. */
        sampled: read('sampled'),
        inferred: read('inferred'),
        /** What was counted and has no samples. The holders are the threads, and then the processes. */
        unsampled: {
            holder: read('unsampledHolder'),
            kind: read('unsampledKind'),
            cost: read('unsampledCost'),
        },
    };
}

/** Each cost's samples are made when it is first asked for. @param {ReturnType<typeof assemble>} shared */
function costChooser(shared) {
    const { costs, columns } = shared;
    const named = (/** @type {string} */ name) =>
        costs.find((each) => each.name === name) ?? costs[0];
    const streamOf = oncePer((/** @type {Cost} */ { name }) => readStream(columns, name));
    /** @type {(cost: Cost) => Recording} */
    const made = oncePer((/** @type {Cost} */ cost) => ({
        ...shared,
        ...costParts(cost, columns, (name) => streamOf(named(name))),
        inCost,
    }));
    /** @param {string} name @returns {Recording} */
    function inCost(name) {
        return made(named(name));
    }
    return inCost;
}

/** Gives them in the cost that they all open on, or else in the CPU's. @param {string[]} texts */
export async function readRecordings(texts) {
    const parts = await Promise.all(texts.map(unpack));
    const names = shortPaths(parts.map(({ head }) => head.path));
    const wanted = new Set(parts.map(({ head }) => head.opening.cost));
    const cost = wanted.size === 1 ? [...wanted][0] : 'cpu';
    return parts.map(({ head, columns }, i) => {
        const opening = parts.length === 1 ? head.opening : { cost, owner: '' };
        return costChooser(assemble({ ...head, opening }, columns, names[i]))(cost);
    });
}

/** @param {Recording} recording @param {string} name */
export function hasCost({ costs }, name) {
    return costs.some((each) => each.name === name);
}

/** Those that every recording has. @param {Recording[]} recordings */
export function offeredCosts(recordings) {
    return recordings[0].costs.filter(({ name }) =>
        recordings.every((each) => hasCost(each, name)),
    );
}

/** The samples of a thread that end in a range of time. @param {Recording} recording @param {number} thread @param {Range} range */
export function sampleSpan({ samples }, thread, range) {
    const [begin, end] = spanOf(samples.ends, thread);
    return range.map((time) => lowerBound(samples.time, time, begin, end));
}

/** The same, and those that may reach back into it. @param {Recording} recording @param {number} thread @param {Range} range */
export function touchingSpan(recording, thread, [from, to]) {
    return sampleSpan(recording, thread, [from, to + recording.samples.longest[thread]]);
}

/** How much of a sample a range takes, from 0 to 1. A block of the heap must be live at its end. @param {Samples} samples @param {number} i @param {Range} range */
export function partIn({ time, length, lives }, i, range) {
    if (lives && !(range[1] <= lives.died[i] && lives.born[i] < range[1])) return 0;
    const [end, lasted] = [time[i], length ? length[i] : 0];
    if (!lasted) return end >= range[0] && end < range[1] ? 1 : 0;
    return Math.max(Math.min(end, range[1]) - Math.max(end - lasted, range[0]), 0) / lasted;
}

/**
 * Calls `take` with each sample that a range takes, and with the cost of its part there.
 * @param {Recording} recording @param {number[]} threads @param {Range} range
 * @param {(sample: number, cost: number) => void} take
 */
export function eachSample(recording, threads, range, take) {
    const { samples } = recording;
    for (const thread of threads) {
        for (let [i, end] = touchingSpan(recording, thread, range); i < end; i++) {
            const part = partIn(samples, i, range);
            if (part > 0) take(i, part * samples.cost[i]);
        }
    }
}

/** @param {Recording} recording @param {number} thread */
export function instanceSpan({ columns }, thread) {
    return spanOf(columns.threadInstanceEnd, thread);
}

/** Flags a phase and those under it; for '', all of them. @param {Recording} recording @param {string} path */
export function phasesUnder({ phases }, path) {
    const flags = new Uint8Array(phases.length);
    phases.forEach((phase, i) => {
        flags[i] = !path || phase.path === path || (phase.parent && flags[phase.parent]) ? 1 : 0;
    });
    return flags;
}
