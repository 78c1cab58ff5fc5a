/* The page of a job, whose ranks are started as Slurm would start them. */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { drawn, pointOn } from './browser.js';
import {
    assertClose,
    checkPage,
    click,
    pageOf,
    program,
    rowsOf,
    scratch,
    sectJson,
    tipAt,
    valueOf,
} from './harness.js';

const RANKS = 8;
const STRAGGLER = 5;

/** One after another, so that each has a stretch of time to itself. The straggler never waits. */
function jobPage() {
    const sect = `${dirname(program)}/../../bin/sect`;
    for (let rank = 0; rank < RANKS && !existsSync(`${scratch}/job.sect/summarized`); rank++) {
        const times = rank === STRAGGLER ? ['80', '0'] : ['10', '70'];
        const env = {
            SLURM_JOB_ID: '1',
            SLURM_STEP_NUM_TASKS: `${RANKS}`,
            SLURM_PROCID: `${rank}`,
        };
        const words = ['record', '-o', 'job.sect', `${dirname(program)}/pretend_rank`, ...times];
        execFileSync(sect, words, { cwd: scratch, env, stdio: 'pipe' });
    }
    return pageOf('job.sect');
}

/** How far along the run a rank's slice of time ends, less a part of that slice. */
function along(rank, before) {
    const { series } = sectJson('timeline', 'job.sect', '--rank', `${rank}`, '--interval', '1000s');
    const [start, end] = series[0].points[0];
    return (end - before * (end - start)) / sectJson('report', 'job.sect').wall;
}

checkPage(
    'each_rank_has_a_lane_and_the_time_that_the_report_gives_it_in_mpi',
    async (page, open) => {
        await open(jobPage(), '#panel=ranks');
        const names = await page.locator('.strip .name span').allTextContents();
        assert.deepEqual(
            names.slice(-RANKS),
            [...Array(RANKS).keys()].map((rank) => `rank ${rank}`),
        );

        const shown = await rowsOf(page, 'ranks');
        assert.equal(shown[0].name, `rank ${STRAGGLER}`);
        assert.equal(shown[0].inside, 0);
        for (const { rank, mpi } of sectJson('report', 'job.sect', '--by', 'rank').rows) {
            assertClose(
                shown.find(({ name }) => name === `rank ${rank}`).inside,
                mpi,
                `rank ${rank}`,
            );
            assert.ok(
                rank === STRAGGLER || Math.abs(mpi - 0.07) < 0.025,
                `rank ${rank} has ${mpi} s`,
            );
        }

        await click(page, page.getByTitle('rank 2', { exact: true }));
        assert.equal(
            await page.locator('footer code').textContent(),
            'sect report job.sect --rank 2',
        );
        assertClose(
            await valueOf(page, 'footer .total'),
            sectJson('report', 'job.sect', '--rank', '2').total,
        );
    },
);

checkPage('the_map_of_ranks_names_the_outermost_call_and_selects_a_rank', async (page, open) => {
    await open(jobPage());
    /* The first call is green, which no lane or grid is. */
    const isGreen = await page.locator('.strip canvas').evaluateAll((all) =>
        Object.fromEntries(
            all.map((canvas) => {
                const { data } = canvas
                    .getContext('2d')
                    .getImageData(200, 0, canvas.width - 200, canvas.height);
                return [
                    canvas.ariaLabel,
                    data.some(
                        (red, i) =>
                            i % 4 === 0 && data[i + 1] > Math.max(red + 100, data[i + 2] + 20),
                    ),
                ];
            }),
        ),
    );
    assert.deepEqual(
        ['CPU', 'In MPI (sampled)', 'Ranks (sampled)'].map((name) => isGreen[name]),
        [false, true, true],
    );

    const tips = [];
    const pointAt = (before) => pointOn(page, 'Ranks (sampled)', along(2, before), 2 * 6 + 3);
    /* A busy machine leaves gaps. */
    for (const before of [0.1, 0.2, 0.3, 0.4, 0.5])
        tips.push(...(await tipAt(page, await pointAt(before))));
    assert.ok(tips.includes('MPI_Allreduce 100.0%'), tips.join('\n'));
    assert.ok(tips.some((line) => line.startsWith('Sampled')) && !tips.join().includes('MPI_Wait'));
    await page.mouse.click(...(await pointAt(0.3)));
    await drawn(page);
    assert.equal(await page.locator('footer .chip').textContent(), 'rank 2');
});
