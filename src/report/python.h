/* Python's part of the report. */
#pragma once

#include "builder.h"

/* Gives a thread its "woven" stack: the native and Python frames and folds to display, in order. */
void put_woven_stack(Builder *builder, json_t *thread, const Stack *stack);

/* Its function, file, line and column. */
json_t *build_python_site(Builder *builder, const PythonSite *site);

/* Appends to the builder's sections. */
void add_python_sections(Builder *builder);

/* True if the file under --source-dir can be the one that this code was compiled from. */
bool python_source_fits(Builder *builder, const PythonSite *site);

/* It borrows the site's file name. */
SourceSpan python_source_span(const PythonSite *site);
