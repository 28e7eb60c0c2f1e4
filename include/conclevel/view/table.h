#pragma once

#include <span>

#include "conclevel/model/report.h"
#include "conclevel/view/line.h"

// The tables of processes, findings and threads. A column is one entry in src/view/columns.cpp.
namespace conclevel::view {

// Ascending keys give the order that people expect: names from A, costs from the largest.
using SortKey = std::pair<double, std::string>;

struct Heading {
  enum Kind { text, number, picture };

  std::string_view title;
  Kind kind;
  int width;       // on a screen of 80 columns; the last column takes what is left
  int wide_width;  // on one of 132 or more, if all of the table then fits
  int from;        // narrower screens leave it out
  std::string_view help;
};

template <typename Row>
struct Column {
  Heading heading;
  Line (*cell)(const Row& row, const Style& style);  // the style's width is the cell's
  SortKey (*key)(const Row& row);
};

std::span<const Column<ProcessView>> process_columns();
std::span<const Column<Finding>> finding_columns();
std::span<const Column<ThreadRow>> thread_columns();

// Where a column stands on the screen.
struct Slot {
  size_t column = 0;
  Heading heading;
  int x = 0;
  int width = 0;
};
// For `scripts`: every column but the pictures, and the last at any length.
std::vector<Slot> place_columns(const std::vector<Heading>& headings, int width, bool scripts);
Line title_row(const std::vector<Slot>& slots, const Style& style);

template <typename Row>
class Table {
 public:
  Table(std::span<const Column<Row>> columns, const Style& style, bool scripts = false)
      : columns_(columns), style_(style) {
    std::vector<Heading> headings;
    for (const auto& column : columns) headings.push_back(column.heading);
    slots_ = place_columns(headings, style.width, scripts);
  }

  const std::vector<Slot>& slots() const { return slots_; }
  Line titles() const { return title_row(slots_, style_); }

  Line row(const Row& row) const {
    Line line(style_);
    for (const Slot& slot : slots_) {
      Line cell = columns_[slot.column].cell(row, {slot.width, style_.colour, style_.unicode});
      if (slot.heading.kind == Heading::number) cell.align_right(slot.width);
      line.pad_to(slot.x).add(cell.clip(slot.width));
    }
    return line;
  }

 private:
  std::span<const Column<Row>> columns_;
  Style style_;
  std::vector<Slot> slots_;
};

}  // namespace conclevel::view
