#pragma once

#include "core/pipeline/pipeline.h"

// The forms that the command line takes. The parsers throw UserError.
namespace tl {

/// "op key=value ...". A value is JSON, a bare word or numbers joined by commas. Text, such as a
/// formula, may have spaces.
Step parseStep(std::string_view text);
/// "2.sigma=1.5": changes one key of the step with that name or number. "2.defines.SIZE=8" changes one of a
/// kernel's defines or arguments.
void applySetting(std::string_view text, std::vector<Step>& steps);
std::string formatStep(const Step& step);
std::string formatValue(const Value& value);

/// "channels=grid range=per_channel", laid over `base`.
ViewSettings parseView(std::string_view text, const ViewSettings& base = {});
std::string formatView(const ViewSettings& view);

/// Whether it is one word of letters, digits and that punctuation, and so needs no quotes.
bool isPlain(std::string_view text, std::string_view punctuation);

}  // namespace tl
