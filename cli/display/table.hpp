// Columns that fit the terminal on standard output. In a pipe nothing is wrapped or left out.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace kevo::cli {

using Rows = std::vector<std::vector<std::string>>;

/// Aligned columns, each line starting with `indent`. The last cell of a row may hold several
/// lines, and is wrapped.
std::string table(const Rows& rows, std::string_view indent = "");

std::string joined(const std::vector<std::string>& parts, std::string_view between = ", ");

/// Prose, wrapped.
std::string paragraph(std::string_view text, std::string_view indent = "");

struct Column {
  std::string heading;
  bool numeric = false;       ///< Set flush right.
  int dispensable = 0;        ///< A narrow terminal loses the highest first, and never a 0.
  std::size_t min_width = 0;  ///< Room for rows to come; for the last column, how far it is cut.
};

/// One line for each row, under a heading. Rows may come in batches, as a long list streams.
class Listing {
 public:
  explicit Listing(std::vector<Column> columns);

  /// The first rows bring the heading with them, and settle which columns are shown.
  std::string lines(const Rows& rows);

 private:
  void drop_columns();
  std::string line(const std::vector<std::string>& cells) const;

  std::vector<Column> columns_;
  std::vector<std::size_t> widths_;
  std::vector<std::size_t> shown_;
  bool begun_ = false;
};

}  // namespace kevo::cli
