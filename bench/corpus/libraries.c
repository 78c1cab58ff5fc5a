/* libraries NAME SECONDS: spends three quarters of that CPU time in a library's assembly, and the
 * rest in a loop of its own. The turns are short, so each leaves its return addresses on the stack
 * for the other. */
#include <cblas.h>
#include <gmp.h>
#include <openssl/evp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <x264.h>

static double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void use_gmp(void)
{
    mpz_t a, b;
    mpz_inits(a, b, NULL);
    mpz_ui_pow_ui(a, 3, 20000);
    mpz_mul(b, a, a);
    mpz_sqrt(a, b);
    mpz_ui_pow_ui(b, 7, 2000);
    mpz_gcd(a, a, b);
    mpz_clears(a, b, NULL);
}

static void use_openblas(void)
{
    enum { N = 150 };
    static double a[N * N], b[N * N], c[N * N];
    static float x[N * N], y[N * N];
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, N, N, N, 1, a, N, b, N, 1, c, N);
    cblas_zgemm(CblasRowMajor, CblasTrans, CblasTrans, 99, 99, 99, a, a, 99, b, 99, a, c, 99);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, x, N, x, N, 1, y, N);
    cblas_dtrsm(CblasRowMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasUnit, N, N, 1, a, N, c, N);
}

static void use_openssl(void)
{
    static unsigned char key[32], text[1 << 16], result[sizeof text];
    const EVP_CIPHER *ciphers[] = {EVP_aes_128_gcm(), EVP_aes_256_gcm(), EVP_chacha20_poly1305()};
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    for (int i = 0, size; i < 3; i++) {
        EVP_EncryptInit(context, ciphers[i], key, key);
        EVP_EncryptUpdate(context, result, &size, text, sizeof text);
    }
    EVP_CIPHER_CTX_free(context);
    EVP_Digest(text, sizeof text / 4, result, NULL, EVP_sha512(), NULL);
}

static void use_x264(void)
{
    enum { SIDE = 64 };
    static x264_t *encoder;
    static x264_picture_t picture;
    if (!encoder) {
        x264_param_t settings;
        x264_param_default(&settings);
        settings.i_width = settings.i_height = SIDE;
        settings.i_threads = 1;
        settings.i_log_level = X264_LOG_NONE;
        encoder = x264_encoder_open(&settings);
        x264_picture_alloc(&picture, X264_CSP_I420, SIDE, SIDE);
    }
    picture.i_pts++;
    for (int64_t i = 0, at = picture.i_pts; i < (int64_t)SIDE * SIDE; i++, at++)
        picture.img.plane[0][i] = (uint8_t)(at * at / 97);
    x264_encoder_encode(encoder, &(x264_nal_t *){NULL}, &(int){0}, &picture, &(x264_picture_t){0});
}

__attribute__((noinline)) static void in_library(void (*use)(void), double until)
{
    while (thread_seconds() < until)
        use();
}

__attribute__((noinline)) static void on_its_own(double until)
{
    while (thread_seconds() < until)
        for (volatile int i = 0; i < 20000; i++)
            continue;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*use)(void);
    } libraries[] = {
        {"gmp", use_gmp}, {"openblas", use_openblas}, {"openssl", use_openssl}, {"x264", use_x264}};
    for (size_t i = 0; argc == 3 && i < sizeof libraries / sizeof *libraries; i++) {
        if (strcmp(argv[1], libraries[i].name) != 0)
            continue;
        while (thread_seconds() < strtod(argv[2], NULL)) {
            double start = thread_seconds();
            in_library(libraries[i].use, start + 0.015);
            on_its_own(thread_seconds() + (thread_seconds() - start) / 3);
        }
        return 0;
    }
    return 2;
}
