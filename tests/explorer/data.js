/* What the writer puts in a page, where that is not simply the recording. */
import assert from 'node:assert/strict';
import { copyFileSync, readdirSync, rmSync } from 'node:fs';
import { costsOf } from '../../src/explorer/model/costs.js';
import {
    assertClose,
    check,
    pageOf,
    program,
    readPage,
    scratch,
    sect,
    sectJson,
} from './harness.js';

const EVERYTHING = { range: null, owner: '', phase: '' };

check('inlined_code_folds_in_both_runs_when_a_binary_is_gone', async () => {
    const hasInlined = ({ functions }) => functions.some(({ name }) => name === 'run_with_markers');
    copyFileSync(program, `${scratch}/gone`);
    sect('record', '-o', 'gone.sect', './gone', 'name');
    rmSync(`${scratch}/gone`);
    assert.ok(hasInlined(await readPage(pageOf('base.sect'))));
    assert.ok(!hasInlined(await readPage(pageOf('gone.sect', 'base.sect'), 1)));
});

check('a_huge_recording_is_thinned_and_keeps_its_total', async (running) => {
    sect('record', '-F', '25000', '-o', 'huge.sect', program, 'slow');
    const folder = `${scratch}/huge.sect`;
    const files = readdirSync(folder).filter((name) => name.endsWith('.process'));
    const copies = Math.ceil(1.6e6 / sectJson('report', 'huge.sect').samples);
    if (copies > 400) return running.skip('the timer takes too few samples');
    for (let copy = 0; copy < copies; copy++)
        for (const name of files) copyFileSync(`${folder}/${name}`, `${folder}/${copy}${name}`);

    const [recording, report] = [
        await readPage(pageOf('huge.sect')),
        sectJson('report', 'huge.sect'),
    ];
    assert.match(
        recording.warnings.join(),
        new RegExp(`thinned to 1 in 2 of ${report.samples} samples`),
    );
    const costs = costsOf(recording, EVERYTHING);
    assertClose(costs.total, report.total);
    assert.equal(costs.samples, report.samples);
    const [{ name, self }] = report.rows;
    const ours = costs.byFunction.self[recording.functions.findIndex((each) => each.name === name)];
    assert.ok(Math.abs(ours / self - 1) < 0.02, `${name}: ${ours}, not ${self}`);
});

check('a_range_costs_the_same_whatever_was_selected_before', async () => {
    const recording = await readPage(pageOf('base.sect'));
    for (const shares of [
        [0.1, 0.9],
        [0.2, 0.95],
        [0.05, 0.7],
        [0.3, 0.6],
        [0.7, 0.8],
        [0.7, 2],
    ]) {
        const range = shares.map((share) => Math.round(share * recording.duration));
        const { total, samples, byFunction } = costsOf(recording, { ...EVERYTHING, range });
        const report = sectJson(
            'report',
            'base.sect',
            '--from',
            `${range[0]}us`,
            '--to',
            `${range[1]}us`,
        );
        assertClose(total, report.total);
        assert.equal(samples, report.samples);
        assert.equal(
            byFunction.self.filter(Boolean).length,
            report.rows.filter(({ self }) => self).length,
        );
    }
});
