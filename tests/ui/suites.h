#pragma once

#include <QObject>

namespace tl::test {

class WindowTest : public QObject {
    Q_OBJECT

private slots:
    // chain_test.cpp
    static void startsOnTheSampleAndGivesWayToAFile();
    static void everyExampleRunsOnASample();
    static void everyOperationExportsTheBytesOfRun();
    static void aDragIsOneUndoStep();
    static void curvePointsAreDragged();
    static void anEditResetsWhatItLeavesUnused();
    static void cardsAreMovedDuplicatedAndRemoved();
    static void searchFindsPresetsAndEverydayWords();
    static void choicesKeepTheirNamesSpelling();
    static void aMatrixTakesASpreadsheetsPaste();
    static void aBadParameterIsNamedAndTheChainKept();
    static void numbersAreTheSameInGerman();

    // branch_test.cpp
    static void aFlatFieldIsBuiltByDroppingFiles();
    static void aBranchIsWiredFromTheMenus();
    static void aFaultsRemedyIsOneClick();
    static void eachFurtherAxisHasASlider();

    // model_test.cpp
    static void aModelsLayersAreListedSearchedAndShown();
    static void aModelIsComparedByLayer();

    // kernel_test.cpp
    static void anOpenedKernelIsBoundEditedAndChecked();
    static void aKernelsSearchIsTunedIntoItsStep();
    static void aBuiltInStepShowsItsKernel();

    // viewer_test.cpp
    static void aSmallPictureIsDrawnWithoutShear();
    static void thePreviewOfAnInputNeedsNoDevice();
    static void probeAndRegionGiveStoredValues();
    static void theViewHoldsStill();
    static void nonFiniteValuesAreCountedAndReached();
    static void thePictureFollowsAMovingSlider();
    static void aSwitchMidRunShowsNothingStale();
    static void timesAreShownAndBenchmarked();
    static void aChainIsTuned();

    // picture_test.cpp
    static void aCropIsMadeFromARegionAndDragged();
    static void aWarpsCornersAreDragged();
    static void theEyedropperTakesLevelsAndAWhiteBalance();
    static void aLineHasTheValuesAlongIt();
    static void aPinnedStepStaysOnShowWhileAnotherIsEdited();
    static void exposureChangesOnlyTheDisplay();
    static void aLockedRangeOutlastsAnEdit();
    static void aVariationIsAdoptedWithAClick();
    static void shortcutsWorkFromANumberField();

    // compare_test.cpp
    static void everyModeShowsItsSides();
    static void oneChangedElementIsCountedSeenAndReached();
    static void probeAndRegionCoverBothSides();
    static void theFirstDivergingStepIsNamed();
    static void theInputAndAPinnedResultFollowEditsAndUndo();
    static void differentShapesGetAMessage();
    static void aDumpInAnotherLayoutDiffersUntilItIsDescribed();
    static void theArrayOfBAndTheToleranceAreChosen();
    static void aFolderIsComparedAndAClickOpensAPair();
    static void aRecordBringsItsInputAndChain();
    static void aSwitchOfBMidRunShowsNothingStale();
    static void modelsPassTheModelTester();
    static void theChooserAndTheInspectorFollowB();

    // files_test.cpp
    static void pipelinesAreSavedAndOpened();
    static void aBadFileIsNamedAndTheChainKept();
    static void anyPathOpensAndExports();
    static void anExportKeepsAnExistingFile();
    static void changedFilesAreReloaded();
    static void foldersAreSteppedThrough();
    static void arraysAndLayoutsAreChosen();
    static void rawFilesArePreviewedAndOpened();
    static void filesAreDroppedAndPicturesPasted();
    static void aBatchListsItsFailures();
    static void aBatchListsItsNotes();
    static void aFoldersStatisticsGoIntoANormalize();
    static void theChainIsExportedAndCopiedAsPython();
    static void aProcessorsConfigOpensAndIsNotSavedOver();
    static void anUnsettledLayoutIsAskedFor();
    static void aPaletteImageOffersItsIndices();
    static void webpIsLosslessUntilAQualityIsChosen();

    // trouble_test.cpp
    static void aKernelRunsAfterConsentAndOnEachSave();
    static void anExplanationIsAppliedWithAClick();
    static void aDevicesFaultShowsOnItsStep();
    static void aScheduleThatFailsGivesWayVisibly();
    static void theTableOfDevicesOpensAPair();
    static void randomEditsEndOnTheRightPicture();

    // keeping_test.cpp
    static void closingAsksAboutUnsavedChanges();
    static void anotherChainReplacesNoWorkAndNoFile();
    static void aRawFilesOptionsAreRestoredForItAlone();
    static void aKilledWindowsChainIsOffered();
    static void movedFilesAreRelinked();
    static void theSettingsOfVersion1AreKept();
    static void damagedSettingsAreRebuilt();
};

/// For a process that sees no OpenCL driver.
class NoDriverTest : public QObject {
    Q_OBJECT

private slots:
    static void worksOnTheReferenceAndSaysWhatToInstall();
};

}  // namespace tl::test
