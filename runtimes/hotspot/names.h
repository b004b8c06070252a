// runtimes/hotspot/names.h: from the names in a class file to those that people use.
#pragma once

// Each takes a class as in "com/shop/Cart", and returns a text that the caller owns.

// "com.shop.Cart.total". A class that the JVM made up loses what differs from run to run.
char *java_method_name(const char *class, const char *method);
// "long com.shop.Cart.total(int[])", as the JVM's perf map has it. The signature is as in "([I)J".
char *java_method_declaration(const char *class, const char *method, const char *signature);
// "com/shop/Cart.java", or "" if `file` is empty.
char *java_source_path(const char *class, const char *file);
