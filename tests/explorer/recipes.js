/* How each recording that several tests share is made. A recipe gets a function that records a
 * command, the folder of the test programs, and the scratch folder. */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';

/** A build in a file of its own name, with one function unnamed, started through a link. */
function build(version, ...words) {
    return (record, programs, scratch) => {
        const file = `${scratch}/${version}/app-${version}`;
        execFileSync('objcopy', [
            '--strip-debug',
            '--strip-symbol=assist',
            `${programs}/explored`,
            file,
        ]);
        symlinkSync(file, `${scratch}/${version}/app`);
        record([`${version}/app`, ...words]);
    };
}

export const RECIPES = {
    'base.sect': (record, programs) => record([`${programs}/explored`]),
    'slow.sect': (record, programs) => record([`${programs}/explored`, 'slow']),
    'plain.sect': (record, programs) => record([`${programs}/explored`, 'plain']),
    'leaves.sect': (record, programs) => record(['--no-stacks', `${programs}/explored`, 'plain']),
    'faults.sect': (record, programs) =>
        record(['-e', 'page-faults', '--period', '4', `${programs}/explored`]),
    'threads.sect': (record, programs) => record([`${programs}/tangled`, 'threads']),
    'journal.sect': (record, programs) => record([`${programs}/waits/journal`]),
    'kinds.sect': (record, programs) => record([`${programs}/waits/kinds`]),
    'again/kinds.sect': (record, programs) => record([`${programs}/waits/unoptimized`]),
    'known.sect': (record, programs) =>
        record(['--heap-interval', '1', '--heap', `${programs}/heap/known`]),
    'runs/exec.sect': (record, programs) =>
        record(['sh', '-c', 'exec "$0" exec 1', `${programs}/tangled`]),
    'killed.sect': (record, programs) =>
        assert.throws(() => record([`${programs}/tangled`, 'killed'])),
    'old/app.sect': build('old'),
    'new/app.sect': build('new', 'slow'),
    'ranks.sect'(record, programs) {
        for (const rank of ['0', '1', '2'])
            record([`${programs}/tangled`, 'threads'], {
                SLURM_JOB_ID: '2',
                SLURM_STEP_NUM_TASKS: '3',
                SLURM_PROCID: rank,
            });
    },
};
