/* A recording, as src/analysis/page describes it. Times are microseconds from its start. Amounts
 * are in the unit of its cost. */
import { formatBytes, formatSeconds, formatWhole, shortPaths } from '../base/format.js';
import { lowerBound } from '../base/numbers.js';
import { makeTree } from './tree.js';
import { unpack } from './unpack.js';

/** @import { HotPaths } from '../paths/model.js' */
/** @import { Range } from './state.js' */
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
 * @property {[kind: number, cost: number][]} unsampled What was counted and has no samples.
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
 *
 * @typedef {object} Head
 * @property {string} path As `sect view` was given it.
 * @property {string[]} flags What other commands need, to read it as the page does.
 * @property {number} drift The part of a cost by which equal runs may differ.
 * @property {string} command
 * @property {string} event
 * @property {string} source
 * @property {Cost} cost
 * @property {number} duration
 * @property {number} interval The length of a cell of the counters.
 * @property {string[]} warnings
 * @property {string[]} hints
 * @property {{own: boolean, added: string[], hidden: string[]}} rules How the page first trims stacks.
 * @property {(Holder & {rank: number, continued: boolean})[]} processes One for each program: exec continues one in the next. Their rank is -1 if they have none.
 * @property {{number: number, host: string}[]} ranks By number.
 * @property {(Holder & {process: number, sampled: number, inferred: number})[]} threads The cost of their samples, and the part of it that is inferred.
 * @property {Phase[]} phases Phase 0 is "(none)".
 * @property {{name: string, start: number, end: number, group: number}[]} foundPhases
 * @property {HotPaths} hot
 * @property {Counter[]} counters The names that metrics can use.
 * @property {{name: string, module: string, start: string, size: number}[]} sections
 * @property {{path: string, text?: string, absence?: string, changed?: boolean}[]} files File 0 is none.
 *
 * @typedef {ReturnType<typeof assemble>} Assembled
 * @typedef {Assembled & {whole?: Assembled, spots: {called?: Uint32Array}}} Recording The rest is shape.js's.
 */

/* The first functions and nodes are synthetic: "(cut)", and one for each kind of unsampled cost. */
export const CUT_FUNCTION = 0;
export const STARTUP_FUNCTION = 1;
export const FIRST_REAL_FUNCTION = 20;
export const FIRST_UNSAMPLED_NODE = 2;

/** The last functions stand for the stacks of which nothing is shown. @type {Described[]} */
const STAND_INS = [
    ['(no own code)', ''],
    ['(hidden)', ''],
];

/** The start-up is kind 0, and then user mode and the kernel take turns. @param {number} kind */
export const isUnsampledInKernel = (kind) => kind > 0 && kind % 2 === 0;

const KERNEL_KIND = 2;

/* A thread can spend at most one second in each second, and any amount of the rest. */
const UNITS = {
    seconds: { formatCost: formatSeconds, mostPerThread: 1, usualSample: 1e-3 },
    bytes: { formatCost: formatBytes, mostPerThread: Infinity, usualSample: 1 },
    count: { formatCost: formatWhole, mostPerThread: Infinity, usualSample: 1 },
};

/** @param {Record<string, Column>} columns */
function samplesOf(columns) {
    const kinds = columns.sampleKind;
    const costsByKind = [columns.eventCost, columns.userCost, columns.kernelCost];
    const taken = new Uint32Array(costsByKind.length);
    const cost = new Float32Array(kinds.length);
    const inKernel = new Uint8Array(kinds.length);
    for (let i = 0; i < kinds.length; i++) {
        cost[i] = costsByKind[kinds[i]][taken[kinds[i]]++];
        inKernel[i] = kinds[i] === KERNEL_KIND ? 1 : 0;
    }
    const { sampleTime: time, sampleSpot: spot, samplePhase: phase, sampleCount: count } = columns;
    return { time, spot, phase, count, cost, inKernel };
}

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
        /** A spot is a distinct pair of stack and section where samples fell. Sections count from
         * 1, and 0 is none. */
        spots: {
            line: spotLine,
            call: spotLine.map((node) => columns.lineCall[node]),
            section: columns.spotSection,
        },
        /** By thread, and then by time. */
        samples: samplesOf(columns),
        /** By thread, then phase, then time. */
        instances: {
            start: columns.instanceStart,
            length: columns.instanceLength,
            phase: columns.instancePhase,
        },
        ...UNITS[head.cost.unit],
    };
}

/** @param {string[]} texts */
export async function readRecordings(texts) {
    const parts = await Promise.all(texts.map(unpack));
    const names = shortPaths(parts.map(({ head }) => head.path));
    return parts.map(({ head, columns }, i) => assemble(head, columns, names[i]));
}

/** Where one group lies in columns that hold one after another. @param {Column} ends @param {number} group */
export function spanOf(ends, group) {
    /* The `| 0` tells the JavaScript engine that these are integers, which makes loops far
     * quicker. */
    return [group ? ends[group - 1] | 0 : 0, ends[group] | 0];
}

/** A thread's samples in a range of time. @param {Recording} recording @param {number} thread @param {Range} range */
export function sampleSpan({ samples, columns }, thread, range) {
    const [begin, end] = spanOf(columns.threadSampleEnd, thread);
    return range.map((time) => lowerBound(samples.time, time, begin, end));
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
