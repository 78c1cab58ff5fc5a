/* Which changes between two recordings exceed the noise. It is the twin of src/analysis/diff for one
 * run a side, and docs/internals/noise.md has the method. */
import { oncePer } from '../base/memo.js';
import {
    eachSample,
    FIRST_REAL_FUNCTION,
    partIn,
    phasesUnder,
    STARTUP_FUNCTION,
    touchingSpan,
} from './recording.js';

/** @import { Costs } from './costs.js' */
/** @typedef {{cost: number, variance: number}} Estimate */

const RISK = 0.05;

/** The deviation that a normal variable exceeds, either way, with this chance. It is formula 26.2.23
 * of Abramowitz and Stegun, and within 0.0005. @param {number} chance */
function normalQuantile(chance) {
    const t = Math.sqrt(-2 * Math.log(chance / 2));
    const above = 2.515517 + t * (0.802853 + t * 0.010328);
    return t - above / (1 + t * (1.432788 + t * (0.189269 + t * 0.001308)));
}

/** @param {Float64Array} values */
const sumOf = (values) => values.reduce((sum, value) => sum + value, 0);

const qualityOf = oncePer(
    (/** @type {Costs} */ { recording, total, byFunction, squaresBySpot, scope }) => {
        const lacking = sumOf(byFunction.self.subarray(STARTUP_FUNCTION + 1, FIRST_REAL_FUNCTION));
        const sampled = total - lacking - byFunction.self[STARTUP_FUNCTION];
        let [inferred, covered] = [0, 0];
        for (const thread of scope.threads) {
            inferred += recording.inferred[thread];
            covered += recording.sampled[thread];
        }
        const sampleCost = Math.max(
            sampled > 0 ? sumOf(squaresBySpot) / sampled : 0,
            recording.cost.grain,
        );
        return { lacking, sampled, sampleCost, inferred: inferred && inferred / covered };
    },
);

/** For the errors that samples do not show, as in sampled_run.c. @param {Costs} costs @param {number} sampled @param {number} counted */
export function assumedVariance(costs, sampled, counted) {
    const { lacking, inferred, sampled: all } = qualityOf(costs);
    const share = all > 0 && sampled > 0 ? Math.min(sampled / all, 1) : 0;
    const unsampled = Math.sqrt(share) * lacking + 2 * inferred * (1 - share) * sampled;
    return counted * costs.recording.usualSample + (unsampled / 2) ** 2;
}

/**
 * Each row's sampling variance, from the steps between neighbouring samples, as in variance.c. The
 * heap's samples are independent, and the timer's ticks add as much as if they were.
 * @param {Costs} costs @param {number} rows @param {(sample: number) => number} rowOf
 */
export function samplingVariances({ recording, scope }, rows, rowOf) {
    const { phase, cost, chance } = recording.samples;
    const takesPhase = phasesUnder(recording, scope.phase);
    /* The spare row stands for the samples that are not selected. */
    const variances = new Float64Array(rows + 1);
    if (chance || recording.cost.hasTicks)
        eachSample(recording, scope.threads, scope.range, (i, amount) => {
            if (takesPhase[phase[i]]) variances[rowOf(i)] += amount ** 2 * (1 - (chance?.[i] ?? 0));
        });
    for (const thread of chance ? [] : scope.threads) {
        const [begin, end] = touchingSpan(recording, thread, scope.range);
        for (let i = begin, last = rows, lastCost = 0; i <= end; i++) {
            const amount = i < end ? cost[i] * partIn(recording.samples, i, scope.range) : 0;
            const row = amount && takesPhase[phase[i]] ? rowOf(i) : rows;
            if (row === last) {
                variances[row] += (amount - lastCost) ** 2 / 2;
            } else {
                variances[last] += lastCost ** 2 / 2;
                variances[row] += amount ** 2 / 2;
            }
            last = row;
            lastCost = amount;
        }
    }
    return variances;
}

/**
 * `margin` is the largest change that noise explains.
 * @param {{costs: Costs, other: Costs, sign: number}} comparison
 * @param {Estimate[]} estimates From `costs`, and from `other`.
 */
export function judgeChange({ costs, other, sign }, estimates) {
    const [old, now] = sign > 0 ? [estimates[1], estimates[0]] : estimates;
    const change = now.cost - old.cost;
    const oneSample = qualityOf(costs).sampleCost ** 2 + qualityOf(other).sampleCost ** 2;
    const share = Math.min((old.cost + now.cost) / (costs.total + other.total), 1) || 1;
    const chance =
        normalQuantile(RISK * share) * Math.sqrt(old.variance + now.variance + oneSample);
    const { drift } = costs.recording.cost;
    const margin = Math.hypot(chance, (now.cost * drift) / (change > 0 ? 1 + drift : 1));
    return {
        old: old.cost,
        new: now.cost,
        change,
        margin,
        isSignificant: Math.abs(change) > margin,
    };
}
