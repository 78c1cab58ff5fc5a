import js from '@eslint/js';
import globals from 'globals';

export default [
    { ignores: ['build'] },
    js.configs.recommended,
    {
        rules: {
            eqeqeq: 'error',
            'no-unused-vars': ['error', { argsIgnorePattern: '^_' }],
            'no-var': 'error',
            'prefer-const': ['error', { destructuring: 'all' }],
            /* Names from a profiled program must stay text. */
            'no-eval': 'error',
            'no-implied-eval': 'error',
            'no-new-func': 'error',
            'no-restricted-properties': [
                'error',
                ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({
                    property,
                })),
            ],
        },
    },
    { files: ['src/**'], languageOptions: { globals: globals.browser } },
    { ignores: ['src/**'], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
