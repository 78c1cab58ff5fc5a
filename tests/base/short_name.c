#include "base/short_name.h"

#include <criterion/criterion.h>

#include "base/macros.h"

#define STRING "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"

Test(short_name, keeps_the_name_of_the_method)
{
    static const struct {
        const char *name, *folded, *bare;
    } names[] = {
        {"main", "main", "main"},
        {"std::map<" STRING ", int>::operator[](" STRING " const&)", "std::map<…>::operator[](…)",
         "std::map::operator[]"},
        {STRING "::size() const", "std::string::size() const", "std::string::size"},
        {"unsigned long* std::copy<unsigned long*>(unsigned long*, int)", "std::copy<…>(…)",
         "std::copy"},
        {"bool std::operator< <char>(box<char> const&)", "std::operator< <char>(…)",
         "std::operator<"},
        {"operator new(unsigned long)", "operator new(…)", "operator new"},
        {"(anonymous namespace)::less::operator()(int) const", "less::operator()(int) const",
         "less::operator()"},
        {"box<int>::operator->()", "box<int>::operator->()", "box::operator->"},
        {"name[abi:cxx11](int)", "name(int)", "name"},
        {"<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop",
         "<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop",
         "<alloc::vec::Vec as core::ops::drop::Drop>::drop"},
        {"(no own code)", "(no own code)", "(no own code)"},
        {"cut<off(", "cut<off(", "cut<off("},
    };
    arena memory = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        cr_expect_str_eq(short_name_folded(&memory, names[i].name), names[i].folded);
        cr_expect_str_eq(short_name_bare(&memory, names[i].name), names[i].bare);
    }
    cr_expect_str_eq(short_name_without_return(&memory, "a.cc:3  void f<int>(int)"),
                     "a.cc:3  f<int>(int)");
    arena_free(&memory);
}
