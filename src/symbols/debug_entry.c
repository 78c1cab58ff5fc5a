#include "symbols/debug_entry.h"

#include "base/macros.h"

static const entry_row fields[] = {
    {DW_AT_name, ENTRY_NAME},
    {DW_AT_linkage_name, ENTRY_LINKAGE_NAME},
    {DW_AT_MIPS_linkage_name, ENTRY_LINKAGE_NAME},
    {DW_AT_abstract_origin, ENTRY_ORIGIN},
    {DW_AT_specification, ENTRY_SPECIFICATION},
    {DW_AT_external, ENTRY_EXTERNAL},
    {DW_AT_artificial, ENTRY_ARTIFICIAL},
    {DW_AT_decl_file, ENTRY_DECLARED_FILE},
    {DW_AT_decl_line, ENTRY_DECLARED_LINE},
    {DW_AT_call_file, ENTRY_CALL_FILE},
    {DW_AT_call_line, ENTRY_CALL_LINE},
    {DW_AT_low_pc, ENTRY_LOW_ADDRESS},
    {DW_AT_high_pc, ENTRY_HIGH_ADDRESS},
    {DW_AT_ranges, ENTRY_RANGES},
    {DW_AT_stmt_list, ENTRY_LINES},
    {DW_AT_comp_dir, ENTRY_DIRECTORY},
    {DW_AT_dwo_name, ENTRY_SPLIT_NAME},
    {DW_AT_GNU_dwo_name, ENTRY_SPLIT_NAME},
    {DW_AT_GNU_dwo_id, ENTRY_SPLIT_ID},
    {DW_AT_addr_base, ENTRY_ADDRESSES_BASE},
    {DW_AT_GNU_addr_base, ENTRY_ADDRESSES_BASE},
    {DW_AT_rnglists_base, ENTRY_RANGE_LISTS_BASE},
    {DW_AT_GNU_ranges_base, ENTRY_SPLIT_RANGES_BASE},
};

static value_kind kind_of(Dwarf_Half form)
{
    switch (form) {
    case DW_FORM_string:
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strx:
    case DW_FORM_strx1 ... DW_FORM_strx4:
    case DW_FORM_GNU_str_index:
    case DW_FORM_GNU_strp_alt:
        return VALUE_STRING;
    case DW_FORM_addr:
        return VALUE_ADDRESS;
    case DW_FORM_addrx:
    case DW_FORM_addrx1 ... DW_FORM_addrx4:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_rnglistx:
    case DW_FORM_loclistx:
        return VALUE_INDEX;
    case DW_FORM_exprloc:
    case DW_FORM_block:
    case DW_FORM_block1:
    case DW_FORM_block2:
    case DW_FORM_block4:
        return VALUE_BLOCK;
    case DW_FORM_sec_offset:
        return VALUE_OFFSET;
    case DW_FORM_ref1 ... DW_FORM_ref_udata:
        return VALUE_UNIT_REFERENCE;
    case DW_FORM_ref_addr:
        return VALUE_FILE_REFERENCE;
    case DW_FORM_GNU_ref_alt:
        return VALUE_SHARED_REFERENCE;
    default:
        return VALUE_NUMBER;
    }
}

static int read_number(Dwarf_Attribute attribute, Dwarf_Half form, Dwarf_Unsigned *number)
{
    switch (kind_of(form)) {
    case VALUE_ADDRESS:
        return dwarf_formaddr(attribute, number, LIBDWARF_QUIET);
    case VALUE_INDEX:
        return form == DW_FORM_rnglistx || form == DW_FORM_loclistx
                   ? dwarf_formudata(attribute, number, LIBDWARF_QUIET)
                   : dwarf_get_debug_addr_index(attribute, number, LIBDWARF_QUIET);
    case VALUE_NUMBER:
        if (form == DW_FORM_implicit_const || form == DW_FORM_sdata)
            return dwarf_formsdata(attribute, (Dwarf_Signed *)number, LIBDWARF_QUIET);
        *number = 1;
        return form == DW_FORM_flag_present ? DW_DLV_OK
                                            : dwarf_formudata(attribute, number, LIBDWARF_QUIET);
    default:
        return dwarf_global_formref(attribute, number, LIBDWARF_QUIET);
    }
}

static entry_value read_block(const libdwarf_session *session, Dwarf_Attribute attribute,
                              Dwarf_Half form)
{
    Dwarf_Unsigned length;
    Dwarf_Ptr bytes;
    Dwarf_Block *block;
    entry_value value = {0};
    if (form == DW_FORM_exprloc) {
        if (dwarf_formexprloc(attribute, &length, &bytes, LIBDWARF_QUIET) == DW_DLV_OK)
            value = (entry_value){VALUE_BLOCK, length, bytes};
    } else if (dwarf_formblock(attribute, &block, LIBDWARF_QUIET) == DW_DLV_OK) {
        value = (entry_value){VALUE_BLOCK, block->bl_len, block->bl_data};
        dwarf_dealloc(libdwarf_handle(session), block, DW_DLA_BLOCK);
    }
    return value;
}

static entry_value read_value(const libdwarf_session *session, Dwarf_Attribute attribute)
{
    Dwarf_Half form;
    if (dwarf_whatform(attribute, &form, LIBDWARF_QUIET) != DW_DLV_OK)
        return (entry_value){0};
    if (kind_of(form) == VALUE_BLOCK)
        return read_block(session, attribute, form);
    Dwarf_Unsigned number = 0;
    char *string = NULL;
    int status = kind_of(form) == VALUE_STRING
                     ? dwarf_formstring(attribute, &string, LIBDWARF_QUIET)
                     : read_number(attribute, form, &number);
    /* For a string of a dwz file that it lacks, libdwarf makes one up. */
    if (status != DW_DLV_OK || (string && !strncmp(string, "<DW_FORM_", 9)))
        return (entry_value){0};
    return (entry_value){kind_of(form), number, string};
}

void debug_entry_read(const libdwarf_session *session, Dwarf_Die die, debug_entry *entry)
{
    Dwarf_Off offset = 0;
    dwarf_dieoffset(die, &offset, LIBDWARF_QUIET);
    *entry = (debug_entry){.offset = offset};
    debug_entry_read_rows(session, die, fields, COUNT_OF(fields), entry->fields);
}

void debug_entry_read_rows(const libdwarf_session *session, Dwarf_Die die, const entry_row *rows,
                           size_t row_count, entry_value *values)
{
    Dwarf_Attribute *attributes;
    Dwarf_Signed count;
    if (dwarf_attrlist(die, &attributes, &count, LIBDWARF_QUIET) != DW_DLV_OK)
        return;
    for (Dwarf_Signed i = 0; i < count; i++) {
        Dwarf_Half attribute = 0;
        dwarf_whatattr(attributes[i], &attribute, LIBDWARF_QUIET);
        for (size_t row = 0; row < row_count; row++)
            if (rows[row].attribute == attribute)
                values[rows[row].field] = read_value(session, attributes[i]);
        dwarf_dealloc_attribute(attributes[i]);
    }
    dwarf_dealloc(libdwarf_handle(session), attributes, DW_DLA_LIST);
}
