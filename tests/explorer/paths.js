/* Hot paths, against programs that know their own. */
import assert from 'node:assert/strict';
import { dirname } from 'node:path';
import { drawn, pointOn } from './browser.js';
import { checkPage, click, pageOf, program, rowsOf, sect, sectJson, tipAt } from './harness.js';

const programs = `${dirname(program)}/paths`;

checkPage('a_traces_paths_have_lanes_and_steps_with_their_source', async (page, open, running) => {
    let printed;
    try {
        printed = sect('trace', '-o', 'planted.trace', `${programs}/planted_path`);
    } catch (error) {
        if (/without Valgrind|install valgrind/i.test(error.stderr))
            return running.skip('sect was built without Valgrind');
        throw error;
    }
    await open(pageOf('planted.trace'));
    const { x, y, width } = await page.getByRole('img', { name: 'Hot paths' }).boundingBox();
    const [loading, working] = [0.02, 0.6].map((along) => [x + 52 + along * (width - 76), y + 6]);
    assert.doesNotMatch(String(await tipAt(page, loading)), /here/);
    assert.match(String(await tipAt(page, working)), /parse → solve → report.*1 time here/);

    await page.mouse.click(...working);
    await drawn(page);
    const [first, ...rest] = await rowsOf(page, 'paths');
    assert.equal(first.count, Number(printed.split(' ')[1]));
    const solve = rest.find(({ name }) => name.startsWith('solve'));
    assert.match(solve.module, /^planted_path\.c:\d+$/);
    assert.ok(solve.misses > 100, solve.misses);
    assert.ok(
        rest.some(({ name }) => name.includes('for (unsigned round') || name.includes('state =')),
    );

    const [listed] = sectJson('paths', 'hot', 'planted.trace').paths;
    const tipOn = async (name, along) => {
        const box = await page.getByRole('img', { name }).boundingBox();
        return String(await tipAt(page, [box.x + 52 + along * (box.width - 76), box.y + 20]));
    };
    const shown = async (name) => parseFloat((await tipOn(name, 0)).match(/report\D*([\d.]+)/)[1]);
    assert.ok(Math.abs((await shown('Global coverage')) / 100 / listed.global_coverage - 1) < 0.01);
    const gaps = listed.positions.slice(1).map((at, i) => at - listed.positions[i] - listed.length);
    const atOnce = (100 * gaps.filter((gap) => !gap).length) / gaps.length;
    assert.ok(Math.abs((await shown('Reuse distance')) - atOnce) < 0.51, String(atOnce));

    await open(pageOf('planted.trace', '--no-source'), '#panel=paths&path=0');
    assert.equal(await page.locator('.step code').count(), 0);
    assert.ok((await page.locator('.step').count()) >= 3);
});

checkPage('a_recordings_cycle_has_a_lane_and_leads_to_its_source', async (page, open) => {
    sect('record', '-o', 'cycle.sect', `${programs}/two_needs`, '12', '15000000');
    await open(pageOf('cycle.sect'));
    const [cycle] = sectJson('paths', 'hot', 'cycle.sect').paths;
    await page.getByTitle('Hot paths', { exact: true }).scrollIntoViewIfNeeded();
    const point = await pointOn(page, 'Hot paths', 0.5, 28);
    assert.ok(String(await tipAt(page, point)).includes(`${cycle.count} times in all`));

    await page.mouse.click(...point);
    await drawn(page);
    const rows = await rowsOf(page, 'paths');
    assert.equal(rows[0].count, cycle.count);
    assert.deepEqual(
        rows
            .slice(1, 3)
            .map(({ name }) => name)
            .sort(),
        ['clash', 'sweep'],
    );
    await click(page, page.locator('.step', { hasText: 'sweep' }));
    assert.equal(await page.locator('.source h2').textContent(), 'sweep');
    assert.match(await page.locator('.source .path').textContent(), /^two_needs\.c:/);
});

checkPage('a_servers_cycle_has_its_waits_and_its_slowest_turns', async (page, open) => {
    sect('record', '-o', 'loop.sect', `${programs}/event_loop`, '900');
    await open(pageOf('loop.sect'), '#panel=paths&path=0');
    const [loop] = sectJson('paths', 'hot', 'loop.sect').paths;
    const [whole, ...steps] = await rowsOf(page, 'paths');
    const slow = steps.find(({ name }) => name.includes('execute'));
    const listed = loop.step_costs[loop.steps.findIndex((name) => name.includes('execute'))];
    for (const key of ['typical', 'slowest']) {
        assert.ok(Math.abs(whole[key] - loop[key]) < 1e-6, key);
        assert.ok(Math.abs((slow[key] ?? 0) - (listed[key] ?? 0)) < 1e-6, key);
    }
    assert.equal(
        steps.some(({ name }) => name.includes('[sleep]')),
        loop.path.includes('[sleep]'),
    );
});

checkPage('density_is_a_cells_cost_for_each_byte_and_second', async (page, open) => {
    const strips = [{ name: 'Density', height: 140, layers: [{ kind: 'density' }] }];
    const layout = JSON.stringify({ format: 'sect-layout', version: 1, strips });
    await open(pageOf('base.sect'), `#layout=${encodeURIComponent(layout)}`);
    const [hottest] = sectJson('report', 'base.sect', '--by', 'section').rows;
    const units = { ns: 1e-9, µs: 1e-6, ms: 1e-3, s: 1 };
    for (let along = 0.05; along < 1; along += 0.03) {
        for (let row = 0; row < 8; row++) {
            const tip = String(
                await tipAt(page, await pointOn(page, 'Density', along, 29 + 14 * row)),
            );
            if (!tip.includes(`${hottest.module} ${hottest.start},`)) continue;
            const times = tip.slice(tip.indexOf('in these')).matchAll(/([\d.]+) ([nµm]?s)/g);
            const [step, cost, density] = [...times].map(([, value, unit]) => value * units[unit]);
            if (!density) break;
            /* Each has three digits, or is in whole nanoseconds. */
            const expected = cost / step / hottest.size;
            return assert.ok(Math.abs(density - expected) < 0.02 * expected + 1e-9, tip);
        }
    }
    assert.fail('the hottest section has no density');
});
