/* Time by data, as src/analysis/page/data.c describes it. */
import { lowerBound, spanOf } from '../base/numbers.js';
import { resolveOwner } from '../model/owners.js';
import { phasesUnder } from '../model/recording.js';

/** @import { Recording } from '../model/recording.js' */
/** @import { Range } from '../model/state.js' */

/**
 * @typedef {object} Subject A field of a variable or a type, or a reason why there is none.
 * @property {string} name
 * @property {string} scope Or ''.
 * @property {number} footprint In bytes, over the whole run; or 0.
 * @property {boolean} isLowerBound
 * @property {number} layout The struct that it is `width` bytes of, from `offset` on; or -1.
 * @property {number} offset
 * @property {number} width
 *
 * @typedef {{name: string, offset: number, size: number, isGap: boolean}} StructPart
 * @typedef {{name: string, owner: string, size: number, parts: StructPart[]}} Struct
 * @typedef {{subjects: Subject[], layouts: Struct[]}} TimeByData
 * @typedef {Subject & {cost: number}} DataRow
 */

/** The subjects that have time in a selection, costliest first. @param {Recording} recording @param {Range | null} range @param {string} owner @param {string} phase @returns {DataRow[]} */
export function dataRows(recording, range, owner, phase) {
    const { dataTime, dataPhase, dataSubject, dataCost, threadDataEnd } = recording.columns;
    const rows = (recording.data?.subjects ?? []).map((subject) => ({ ...subject, cost: 0 }));
    const takesPhase = phasesUnder(recording, phase);
    for (const thread of rows.length ? resolveOwner(recording, owner).threads : []) {
        const [first, last] = spanOf(threadDataEnd, thread);
        const [begin, end] = (range ?? [0, Infinity]).map((time) =>
            lowerBound(dataTime, time, first, last),
        );
        for (let i = begin; i < end; i++)
            if (takesPhase[dataPhase[i]]) rows[dataSubject[i]].cost += dataCost[i];
    }
    return rows.filter(({ cost }) => cost).sort((a, b) => b.cost - a.cost);
}

/** An access counts for each member that it covers. @param {StructPart} part @param {DataRow[]} rows Those of its struct. */
export function partCost({ offset, size, isGap }, rows) {
    const covers = (/** @type {DataRow} */ row) =>
        row.offset < offset + size && offset < row.offset + (isGap ? 1 : row.width);
    return rows.filter(covers).reduce((sum, { cost }) => sum + cost, 0);
}
