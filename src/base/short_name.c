#include "base/short_name.h"

#include <string.h>

#include "base/macros.h"
#include "base/text.h"

/* No replacement is longer than what it replaces. Those of the first pass make way for the rest. */
static const struct {
    const char *spelt, *meant;
} first_pass[] = {{"std::__cxx11::", "std::"},
                  {"std::__1::", "std::"},
                  {"[abi:cxx11]", ""},
                  {"(anonymous namespace)::", ""}},
  second_pass[] = {
      {"std::basic_string<char, std::char_traits<char>, std::allocator<char> >", "std::string"},
      {"std::basic_string_view<char, std::char_traits<char> >", "std::string_view"},
      {"std::basic_ostream<char, std::char_traits<char> >", "std::ostream"},
      {"std::basic_istream<char, std::char_traits<char> >", "std::istream"},
      {"std::basic_regex<char, std::regex_traits<char> >", "std::regex"},
};

static void replace_all(char *name, const char *spelt, const char *meant)
{
    size_t length = strlen(spelt);
    char *to = strstr(name, spelt);
    for (const char *from = to; from;) {
        to = mempcpy(to, meant, strlen(meant));
        const char *rest = from + length;
        from = strstr(rest, spelt);
        size_t kept = from ? (size_t)(from - rest) : strlen(rest) + 1;
        memmove(to, rest, kept);
        to += kept;
    }
}

const char *short_name_plain(arena *memory, const char *name)
{
    char *plain = arena_string(memory, name);
    /* nlohmann::json spells its version in a namespace. */
    const char *version = strstr(name, "json_abi_"), *end = version ? strstr(version, "::") : NULL;
    if (end)
        replace_all(plain, arena_copy(memory, version, (size_t)(end + 2 - version)), "");
    for (size_t i = 0; i < COUNT_OF(first_pass); i++)
        replace_all(plain, first_pass[i].spelt, first_pass[i].meant);
    for (size_t i = 0; i < COUNT_OF(second_pass); i++)
        replace_all(plain, second_pass[i].spelt, second_pass[i].meant);
    return plain;
}

static bool follows(const char *name, const char *at, const char *word)
{
    size_t length = strlen(word);
    return (size_t)(at - name) >= length && strncmp(at - length, word, length) == 0;
}

/* Whether the character at `at` is part of an operator's name, as in "operator<<". */
static bool is_in_operator(const char *name, const char *at)
{
    if (*at == '(' || *at == ')')
        return follows(name, at, *at == '(' ? "operator" : "operator(");
    if (*at == '<')
        return follows(name, at, "operator") || follows(name, at, "operator<");
    return *at == '>' && (follows(name, at, "operator") || follows(name, at, "operator>") ||
                          follows(name, at, "-") || follows(name, at, "operator<="));
}

/* Rust's "<T as Trait>::method" and a label's " (inlined)" are no arguments. */
static bool opens_arguments(const char *name, const char *at)
{
    if (at == name || is_in_operator(name, at))
        return false;
    return at[-1] == ' ' ? follows(name, at, "operator< ") || follows(name, at, "operator<< ")
                         : at[-1] != ':' && at[-1] != *at;
}

/* With `marks`, an ellipsis stands for arguments that are longer than a word. Without, the brackets
 * go too. */
static const char *drop_arguments(arena *memory, const char *name, const char brackets[2],
                                  bool marks)
{
    size_t size = strlen(name) + 1, depth = 0;
    text rest = text_in(arena_allocate(memory, size, 1), size);
    const char *opening = NULL;
    for (const char *at = name; *at; at++) {
        if (!depth) {
            depth = *at == brackets[0] && opens_arguments(name, at);
            opening = at;
            text_add_bytes(&rest, at, !depth || marks);
        } else if (is_in_operator(name, at)) {
            continue;
        } else if (*at == brackets[0]) {
            depth++;
        } else if (*at == brackets[1] && --depth == 0 && marks) {
            if (at - opening - 1 > (ptrdiff_t)strlen("double"))
                text_add(&rest, "…");
            else
                text_add_bytes(&rest, opening + 1, (size_t)(at - opening - 1));
            text_add_bytes(&rest, at, 1);
        }
    }
    return depth ? name : rest.bytes;
}

const char *short_name_fold(arena *memory, const char *name, const char brackets[2])
{
    return drop_arguments(memory, name, brackets, true);
}

const char *short_name_without_return(arena *memory, const char *name)
{
    const char *start = name, *after_type = name;
    bool is_operator = false; /* Its name may hold spaces, as "operator new" does. */
    int depth = 0;
    for (const char *at = name; *at; at++) {
        is_operator |= !depth && follows(name, at, "operator");
        if (is_in_operator(name, at))
            continue;
        if (!depth && *at == '(' && at > name && at[-1] == '>')
            return arena_format(memory, "%.*s%s", (int)(start - name), name, after_type);
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
        if (depth || *at != ' ' || is_operator || at == name)
            continue;
        after_type = at + 1;
        if (at[-1] == ' ' || (unsigned char)at[-1] >= 0x80)
            start = after_type;
    }
    return name;
}

const char *short_name_folded(arena *memory, const char *name)
{
    name = short_name_plain(memory, short_name_without_return(memory, name));
    return short_name_fold(memory, short_name_fold(memory, name, "<>"), "()");
}

const char *short_name_bare(arena *memory, const char *name)
{
    static const char *const qualifiers[] = {" const", " volatile", " &&", " &"};
    name = short_name_plain(memory, short_name_without_return(memory, name));
    bool has_parameters = strchr(name, '(');
    name = drop_arguments(memory, drop_arguments(memory, name, "<>", false), "()", false);
    char *bare = arena_string(memory, name);
    for (size_t i = 0; has_parameters && i < COUNT_OF(qualifiers); i++)
        replace_all(bare, qualifiers[i], "");
    size_t length = strlen(bare);
    if (length && bare[length - 1] == ' ')
        bare[length - 1] = '\0';
    return bare;
}
