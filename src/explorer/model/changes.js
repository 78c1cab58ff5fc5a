/* The rows of a comparison. Self costs are judged as 'sect diff' does. Totals, which it lacks, take
 * their samples to be independent, which errs towards noise. */
import { phaseCosts, phaseTotals } from './costs.js';
import { assumedVariance, judgeChange, samplingVariances } from './noise.js';
import { pairFunctions } from './pairing.js';
import {
    CUT_FUNCTION,
    eachSample,
    FIRST_REAL_FUNCTION,
    phasesUnder,
    STARTUP_FUNCTION,
} from './recording.js';
import { addUp, outermost, sumBy } from './tree.js';

/** @import { Costs } from './costs.js' */
/** @import { Estimate } from './noise.js' */

/**
 * @typedef {{costs: Costs, other: Costs, sign: number}} Comparison
 * @typedef {ReturnType<typeof judgeChange>} Change
 * @typedef {{id: number, own?: boolean, self: Change, total: Change}} ChangeRow `id` is the chosen recording's, or -1.
 * @typedef {{self: Estimate, total: Estimate}} Estimates
 */

/** @returns {Estimates} */
const nothing = () => ({ self: { cost: 0, variance: 0 }, total: { cost: 0, variance: 0 } });

/** @param {Comparison} comparison @param {Estimates[]} sides */
function judge(comparison, sides) {
    const [self, total] = /** @type {const} */ (['self', 'total']).map((key) =>
        judgeChange(
            comparison,
            sides.map((side) => side[key]),
        ),
    );
    return { self, total };
}

/** @param {Costs} costs @param {number} id @param {number} cost */
function assumedOfFunction(costs, id, cost) {
    if (id >= FIRST_REAL_FUNCTION) return assumedVariance(costs, cost, 0);
    return id === STARTUP_FUNCTION ? assumedVariance(costs, 0, cost) : cost ** 2;
}

/** For each pair of functions. @param {Costs} costs @param {Uint32Array} keys @param {number} count */
function estimateFunctions(costs, keys, count) {
    const { calls, spots, samples } = costs.recording;
    const leaves = spots.call.map((node) => calls.key[node]);
    const variances = samplingVariances(costs, keys.length, (i) => leaves[samples.spot[i]]);
    const estimates = Array.from({ length: count }, nothing);
    /* Functions that share a pair count as one, so the first stands for them. */
    const firstOf = new Uint32Array(count);
    keys.forEach((key, id) => (firstOf[key] ||= id));
    const groups = keys.map((key) => firstOf[key]);
    const outer = outermost(calls, groups);
    const squaresByCall = addUp(calls, sumBy(costs.squaresBySpot, spots.call, calls.key.length));
    const [totals, squares] = [costs.byCall.total, squaresByCall].map((values) =>
        sumBy(values, calls.key, keys.length, outer),
    );
    keys.forEach((key, id) => {
        if (id === CUT_FUNCTION) return;
        const { self, total } = estimates[key];
        const cost = costs.byFunction.self[id];
        self.cost += cost;
        self.variance += variances[id] + assumedOfFunction(costs, id, cost);
        total.cost += totals[id];
        total.variance += squares[id] + assumedOfFunction(costs, id, totals[id]);
    });
    return estimates;
}

/** @param {Comparison} comparison */
export function functionChanges(comparison) {
    const { costs, other } = comparison;
    const { keys, named } = pairFunctions(costs, other);
    const sides = [costs, other].map((side, i) => estimateFunctions(side, keys[i], named.length));
    const ids = new Int32Array(named.length).fill(-1);
    const { total } = costs.byFunction;
    keys[0].forEach((key, id) => void (total[id] > (total[ids[key]] ?? 0) && (ids[key] = id)));
    return named.flatMap((each, key) => {
        const pair = sides.map((side) => side[key]);
        if (!pair.some((side) => side.total.cost > 0)) return [];
        const module = (each.module && costs.recording.functions[ids[key]]?.module) || each.module;
        return { ...each, module, id: ids[key], ...judge(comparison, pair) };
    });
}

/** For each phase's path. @param {Costs} costs */
function estimatePhases(costs) {
    const { recording, scope } = costs;
    const { phase, chance } = recording.samples;
    const { phases } = recording;
    const variances = samplingVariances(costs, phases.length, (i) => phase[i]);
    const squaresByPhase = new Float64Array(phases.length);
    eachSample(
        recording,
        scope.threads,
        scope.range,
        (i, cost) => (squaresByPhase[phase[i]] += cost ** 2 * (1 - (chance?.[i] ?? 0))),
    );
    const selves = phaseCosts(costs);
    const [totals, squares] = [selves, squaresByPhase].map((each) => phaseTotals(recording, each));
    const taken = phasesUnder(recording, scope.phase);
    /** @param {number} i @param {number} amount @param {number} variance */
    function estimate(i, amount, variance) {
        const counted = i ? 0 : scope.counted;
        return {
            cost: amount,
            variance: variance + assumedVariance(costs, amount - counted, counted),
        };
    }
    return new Map(
        phases.map(({ path }, i) => [
            path,
            {
                self: estimate(i, selves[i], taken[i] ? variances[i] : squaresByPhase[i]),
                total: estimate(i, totals[i], squares[i]),
            },
        ]),
    );
}

/** Of every phase, whichever is selected. @param {Comparison} comparison */
export function phaseChanges(comparison) {
    const sides = [comparison.costs, comparison.other].map(estimatePhases);
    const ids = new Map(comparison.costs.recording.phases.map(({ path }, id) => [path, id]));
    return [...new Set(sides.flatMap((side) => [...side.keys()]))].map((name) => ({
        name,
        id: ids.get(name) ?? -1,
        ...judge(
            comparison,
            sides.map((side) => side.get(name) ?? nothing()),
        ),
    }));
}
