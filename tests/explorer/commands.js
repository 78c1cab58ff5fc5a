/* The page works a second time what the commands do. These tests make seeded selections, give a shell
 * the command that the page prints, and compare. SEED and SELECTIONS make a longer search. */
import assert from 'node:assert/strict';
import { commandOf } from '../../src/explorer/frame/selection.js';
import { functionChanges, phaseChanges } from '../../src/explorer/model/changes.js';
import {
    comparedCosts,
    lackOf,
    phaseCosts,
    phaseTimes,
    phaseTotals,
} from '../../src/explorer/model/costs.js';
import { ownersOf } from '../../src/explorer/model/owners.js';
import { CUT_FUNCTION } from '../../src/explorer/model/recording.js';
import { initialState } from '../../src/explorer/model/state.js';
import { assertClose, check, pageOf, readWholePage, shellJson } from './harness.js';

const SELECTIONS = Number(process.env.SELECTIONS ?? 8);

/** The whole run, and then random selections, which take the threads and processes in turn. */
function* selections(recordings) {
    let seed = Number(process.env.SEED ?? 1);
    const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
    const first = initialState(recordings);
    yield first;
    for (let turn = 0; turn < SELECTIONS; turn++) {
        const recording = below(recordings.length);
        const { duration, phases } = recordings[recording];
        const owners = ownersOf(recordings[recording]);
        const from = below(duration >> 1);
        yield {
            ...first,
            recording,
            owner: owners.at(-1 - ((turn < 3 ? turn : below(owners.length)) % owners.length)),
            range: below(2) ? null : [from, from + 1 + below(duration)],
            phase: below(3) ? '' : phases[below(phases.length)].path,
            own: below(3) === 0,
            hide: below(4) ? '' : 'lead|libc',
        };
    }
}

/** Adds up some fields of the rows that have the same name, and leaves out rows of nothing. */
function byName(rows, fields) {
    const sums = {};
    for (const row of rows.filter((each) => fields.some((field) => each[field] > 0)))
        for (const field of fields)
            sums[`${field} of ${row.name}`] =
                (sums[`${field} of ${row.name}`] ?? 0) + (row[field] ?? 0);
    return sums;
}

function assertRows(ours, theirs, fields, command) {
    const [actual, expected] = [ours, theirs].map((rows) => byName(rows, fields));
    assert.deepEqual(Object.keys(actual).sort(), Object.keys(expected).sort(), command);
    for (const key in actual) assertClose(actual[key], expected[key], `${command}: ${key}`);
}

function assertFunctions(costs, command) {
    const report = shellJson(command);
    assertClose(costs.total, report.total, command);
    assert.equal(costs.samples, report.samples, command);
    const fields = Object.keys(costs.byFunction);
    const rows = costs.recording.functions.map(({ name }, id) => ({
        name,
        ...Object.fromEntries(fields.map((field) => [field, costs.byFunction[field][id]])),
    }));
    assertRows(rows.toSpliced(CUT_FUNCTION, 1), report.rows, fields, command);
}

function assertPhases(costs, command) {
    const { recording } = costs;
    const [selves, times] = [phaseCosts(costs), phaseTimes(costs)];
    const totals = phaseTotals(recording, selves);
    for (const row of shellJson(`${command} --by phase`).rows) {
        const id = recording.phases.findIndex(({ path }) => path === row.name);
        const what = `${command}: phase ${row.name}`;
        assertClose(selves[id], row.self, what);
        assertClose(totals[id], row.total, what);
        assert.equal(times[id]?.count, row.count ?? undefined, what);
        /* The page has each instance's ends in whole microseconds. */
        if (id) assert.ok(Math.abs(times[id].wall - row.wall) <= 1e-6 * row.count, what);
    }
}

function assertChanges(changes, command) {
    const { rows } = shellJson(command);
    const ours = changes.map(({ name, module, self }) => ({ name, module, ...self }));
    assertRows(ours, rows, ['old', 'new'], command);
    assert.equal(ours.filter((row) => row.old + row.new > 0).length, rows.length, command);
    for (const row of rows) {
        const distance = (each) => Math.abs(each.old - row.old) + Math.abs(each.new - row.new);
        const [{ margin }] = ours
            .filter(({ name }) => name === row.name)
            .sort((a, b) => distance(a) - distance(b));
        /* The page's quantile has three digits. */
        assert.ok(
            Math.abs(margin / row.margin - 1) < 1e-3,
            `${command}: margin of ${row.name}: ${margin}, not ${row.margin}`,
        );
    }
}

/** The selections take these costs in turn. */
function checkSelections(name, costs, ...inputs) {
    check(`selections_agree_with_their_commands_${name}`, async () => {
        const loaded = await readWholePage(pageOf(...inputs));
        let [compared, turn] = [0, 0];
        for (const state of selections(loaded)) {
            const cost = costs[turn++ % costs.length];
            const recordings = loaded.map((each) => each.inCost(cost));
            assert.equal(recordings[0].cost.name, cost);
            const command = commandOf({ recordings, state });
            const comparison = comparedCosts(recordings, state);
            if (lackOf(recordings[state.recording], state)) {
                assert.throws(() => shellJson(command));
            } else if (comparison.other) {
                assertChanges(functionChanges(comparison), command);
                if (!state.phase) assertChanges(phaseChanges(comparison), `${command} --by phase`);
                compared++;
            } else {
                assertFunctions(comparison.costs, command);
                assertPhases(comparison.costs, command);
            }
        }
        assert.equal(compared > 0, inputs.length > 1);
    });
}

checkSelections('with_threads', ['cpu'], 'threads.sect');
checkSelections('after_exec', ['cpu'], 'runs/exec.sect');
checkSelections('with_ranks', ['cpu', 'wall'], 'ranks.sect');
checkSelections('after_a_kill', ['cpu'], 'killed.sect');
checkSelections('for_two_builds', ['cpu'], 'old/app.sect', 'new/app.sect');
checkSelections('in_costs_of_waits', ['wait', 'blocked', 'wall', 'elapsed'], 'kinds.sect');
checkSelections('for_two_runs_that_wait', ['wait'], 'kinds.sect', 'again/kinds.sect');
checkSelections(
    'in_costs_of_the_heap',
    ['allocated', 'allocations', 'peak', 'leaked', 'temporary'],
    'known.sect',
);
