/* Algorithm 1 in C99: reads a case and writes a trace.
 *
 *     cc -O2 -o linear linear.c -lm
 *     poolproof conform --algorithm linear -- ./linear
 *
 * A pick costs O(T d): A^-1 and every score are updated by rank one.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void fail(const char *what, const char *name) {
    fprintf(stderr, "%s %s\n", what, name);
    exit(1);
}

static void *zeros(size_t count, size_t each) {
    void *memory = calloc(count + 1, each);
    if (!memory) fail("out of", "memory");
    return memory;
}

static char *read_file(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END)) fail("cannot read", path);
    size_t length = (size_t)ftell(file);
    char *text = zeros(length, 1);
    rewind(file);
    if (fread(text, 1, length, file) != length) fail("cannot read", path);
    fclose(file);
    return text;
}

/* Just enough JSON for the files that poolproof writes: the text after "key": */
static char *value_of(char *text, const char *key) {
    char pattern[32];
    snprintf(pattern, sizeof pattern, "\"%s\":", key);
    char *found = strstr(text, pattern);
    if (!found) fail("the case lacks", key);
    return found + strlen(pattern);
}

/* Reads all the numbers of a list, nested or not, and says how many there were. */
static int read_numbers(char *text, double *numbers) {
    int count = 0, depth = 0;
    for (text = strchr(text, '['); *text;) {
        if (strchr("-0123456789", *text)) {
            numbers[count++] = strtod(text, &text);
            continue;
        }
        depth += (*text == '[') - (*text == ']');
        text++;
        if (depth == 0) break;
    }
    return count;
}

static double dot(const double *left, const double *right, int d) {
    double sum = 0;
    for (int j = 0; j < d; j++) sum += left[j] * right[j];
    return sum;
}

static void write_list(FILE *out, const char *key, const int *values, int count) {
    fprintf(out, "\"%s\": [", key);
    for (int i = 0; i < count; i++) fprintf(out, "%s%d", i ? ", " : "", values[i]);
    fprintf(out, "], ");
}

int main(int argc, char **argv) {
    if (argc != 3) fail("usage:", "linear CASE.json TRACE.json");
    char *text = read_file(argv[1]);
    double *pool = zeros(strlen(text), sizeof *pool), *y = zeros(strlen(text), sizeof *y);
    int size = read_numbers(value_of(text, "labels"), y);
    int d = read_numbers(value_of(text, "pool"), pool) / size;
    double delta = strtod(value_of(text, "delta"), NULL);
    double width = strtod(value_of(text, "width"), NULL); /* 0 for "paper" */

    FILE *out = fopen(argv[2], "w");
    if (!out) fail("cannot write", argv[2]);
    fprintf(out, "{\"format\": \"poolproof-trace\", \"version\": 1, \"algorithm\": \"linear\", ");
    fprintf(out, "\"size\": %d, \"delta\": %.17g, ", size, delta);
    if (width) fprintf(out, "\"width\": %.17g, \"stages\": [", width);
    else fprintf(out, "\"width\": \"paper\", \"stages\": [");

    double *inverse = zeros(d * d, sizeof *inverse), *scores = zeros(size, sizeof *scores);
    double *u = zeros(d, sizeof *u), *sum = zeros(d, sizeof *sum), *w = zeros(d, sizeof *w);
    int *points = zeros(size, sizeof *points), *signs = zeros(size, sizeof *signs);
    char *gone = zeros(size, 1);
    int left = size;

    for (int l = 1;; l++) {
        double K = width ? width : sqrt(2 * log(2.0 * l * (l + 1) * size / delta)) + 1;
        double eps = ldexp(1, -l) / K;

        /* Select. A starts from I in every stage. */
        int count = 0;
        for (int j = 0; j < d * d; j++) inverse[j] = j / d == j % d;
        for (int i = 0; i < size; i++) scores[i] = dot(pool + i * d, pool + i * d, d);
        for (;;) {
            int best = -1;
            for (int i = 0; i < size; i++)
                if (!gone[i] && (best < 0 || scores[i] > scores[best])) best = i;
            if (best < 0 || scores[best] <= eps * eps) break;
            points[count++] = best;
            gone[best] = 1;
            for (int j = 0; j < d; j++) u[j] = dot(inverse + j * d, pool + best * d, d);
            double scale = 1 + dot(u, pool + best * d, d);
            for (int j = 0; j < d * d; j++) inverse[j] -= u[j / d] * u[j % d] / scale;
            for (int i = 0; i < size; i++) scores[i] -= pow(dot(u, pool + i * d, d), 2) / scale;
        }

        /* Query, and fit this stage's labels alone. */
        memset(sum, 0, d * sizeof *sum);
        for (int k = 0; k < count; k++) {
            signs[k] = (int)y[points[k]];
            for (int j = 0; j < d; j++) sum[j] += signs[k] * pool[points[k] * d + j];
        }
        for (int j = 0; j < d; j++) w[j] = dot(inverse + j * d, sum, d);
        fprintf(out, "%s\n{", l > 1 ? "," : "");
        write_list(out, "queried", points, count);
        write_list(out, "labels", signs, count);
        left -= count;

        /* Pseudo-label. */
        count = 0;
        for (int i = 0; i < size; i++) {
            double margin = dot(w, pool + i * d, d);
            if (gone[i] || fabs(margin) <= ldexp(1, -l)) continue;
            gone[i] = 1;
            points[count] = i;
            signs[count++] = margin > 0 ? 1 : -1;
        }
        write_list(out, "confident", points, count);
        write_list(out, "pseudo_labels", signs, count);
        fprintf(out, "\"weights\": [");
        for (int j = 0; j < d; j++) fprintf(out, "%s%.17g", j ? ", " : "", w[j]);
        fprintf(out, "]}");
        left -= count;

        if (left < ldexp(d, 2 * (l - 1))) break;
    }
    fprintf(out, "]}\n");
    return fclose(out) != 0;
}
